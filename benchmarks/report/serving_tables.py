"""The tables of retrieval, large catalogues and the server."""

from benchmarks.records import read
from benchmarks.report.cells import MISSING, NAMES, Row, figure


def retrieval() -> list[Row]:
    """NDCG@10 with every item scored. For each other way, its change and the share that is kept."""
    ways = {"served": "As served", "indexed": "With an index", "vectors": "Vectors alone"}
    return [
        {
            "Task": result["task"],
            "Items": f"{result['items']:,}",
            "Users": f"{result['exact']['users']:,}",
            "NDCG@10, all scored": figure(exact := result["exact"]["ndcg@10"]),
        }
        | {
            title: f"{result[way]['kept']:.1%}, {result[way]['ndcg@10'] / exact - 1:+.1%}"
            for way, title in ways.items()
        }
        for result in read("retrieval/*")
    ]


def catalogue() -> list[Row]:
    """One request's processor time by the size of the catalogue."""
    return [
        {
            "Items": f"{size['items']:,}",
            "Index": "yes" if way["indexed"] else "no",
            "One user": f"{(own := way['one_user_ms']['cpu']):.1f} ms",
            "Times the first": f"{own / result['sizes'][0]['ways'][0]['one_user_ms']['cpu']:.1f}",
            "Exact top 10 kept": f"{way['kept']:.1%}",
        }
        for result in read("catalogue")
        for size in result["sizes"]
        for way in size["ways"]
    ]


def start() -> list[Row]:
    """Seconds of processor time for one command, and their share of the first release's."""
    sides = {"model": "A model", "export": "Its export"}
    return [
        {"Data": NAMES[result["data"]], "The first release": f"{(old := own['example']):.2f} s"}
        | {title: f"{own[side]:.2f} s ({own[side] / old:.0%})" for side, title in sides.items()}
        for result in read("server/*")
        for own in [result["command_seconds"]]
    ]


def server() -> list[Row]:
    """`hsrec serve` under each load, and after each slash the first release's example."""
    return [
        {
            "Data": NAMES[result["data"]],
            "Clients": f"{new['clients']}" + f", {new['events']}% events" * bool(new["events"]),
            "Answers a second": f"{new['rate']:,.0f} / {old['rate']:,.0f}",
            "Ratio": f"{new['rate'] / old['rate']:.1f}" if old["rate"] else MISSING,
        }
        | {
            title: f"{new[key]:,.{digits}f} / {old[key]:,.{digits}f}"
            for title, key, digits in (
                ("Median, ms", "median_ms", 0),
                ("p99, ms", "p99_ms", 0),
                ("Failed", "failed", 0),
                ("CPU, ms", "cpu_ms", 1),
            )
        }
        for result in read("server/*")
        for new, old in zip(result["server"], result["example"], strict=True)
    ]
