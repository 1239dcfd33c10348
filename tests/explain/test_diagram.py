from itertools import combinations

from hsrec_geo.explain.diagram import ROW, Diagram


def test_paths_that_end_alike_share_boxes_and_links(scored):
    diagram = Diagram(
        [
            scored("A | genre> | Drama | <genre | Z", 1.0),
            scored("B | sequel> | Z", 0.5),
            scored("C | genre> | Drama | <genre | Z", 0.25),
        ]
    )
    links = [
        (link.source.node.id, link.target.node.id, link.contribution) for link in diagram.links
    ]
    assert sorted(links) == [
        ("A", "Drama", 1.0),
        ("B", "Z", 0.5),
        ("C", "Drama", 0.25),
        ("Drama", "Z", 1.25),
    ]
    assert [box.node.id for box, _ in diagram.choices] == ["A", "C", "B"]


def test_boxes_fit_and_never_overlap(crowded):
    diagram = Diagram(crowded.explanations[0].paths)
    for box in diagram.boxes:
        assert 0 < box.x <= diagram.width - diagram.box_width
        assert 0 < box.y < diagram.height
    for a, b in combinations(diagram.boxes, 2):
        assert abs(a.x - b.x) > diagram.box_width or abs(a.y - b.y) >= ROW
