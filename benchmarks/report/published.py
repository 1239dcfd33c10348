"""Others' figures. All but `BEST` are those of the HSRec paper (doi 10.3233/JIFS-211953)."""

# docs/results.md gives the sources, and how their protocols differ from ours.
BEST = {
    ("beauty", "full"): ".1178 / .0695 (TED-Trio)",
    ("sports", "full"): ".0725 / .0414 (TED-Trio)",
    ("ml-1m", "full"): ".3369 / .2007 (ICSRec)",
    ("ml-100k", "full"): None,
    ("ml-100k", "sampled"): ".7432 / .4681 (HSRec)",
    ("diginetica", "full"): ".5593 / .1965 (RESTC)",
}

METRICS = ("hr@5", "ndcg@5", "hr@10", "ndcg@10")

# Table 1: users, items and relation types.
SIZES = {"ml-100k": (943, 1347, 3), "ml-1m": (6040, 3167, 3), "amazon-book": (75645, 26144, 38)}

# Tables 2 to 6, against 100 negatives, under our names for the models.
ACCURACY = {
    "ml-100k": {
        "bpr": (0.4104, 0.2755, 0.5705, 0.3290),
        "ncf": (0.4199, 0.2952, 0.5726, 0.3440),
        "tensor": (0.3690, 0.2487, 0.5419, 0.3041),
        "gru4rec": (0.4613, 0.3143, 0.6329, 0.3698),
        "narm": (0.4889, 0.3279, 0.6511, 0.3799),
        "sasrec": (0.5500, 0.3894, 0.7292, 0.4422),
        "tisasrec": (0.5610, 0.4011, 0.7333, 0.4570),
        "paper-no-entity-attention": (0.5627, 0.4031, 0.7355, 0.4603),
        "paper-no-interaction-attention": (0.5667, 0.4079, 0.7395, 0.4641),
        "hsrec-paper": (0.5726, 0.4137, 0.7432, 0.4681),
    },
    "ml-1m": {
        "bpr": (0.4835, 0.3301, 0.6535, 0.3882),
        "ncf": (0.4847, 0.3409, 0.6599, 0.3917),
        "tensor": (0.4503, 0.3077, 0.6320, 0.3666),
        "gru4rec": (0.6098, 0.4361, 0.7550, 0.4881),
        "narm": (0.6103, 0.4407, 0.7556, 0.4904),
        "sasrec": (0.7243, 0.5655, 0.8286, 0.5996),
        "tisasrec": (0.7317, 0.5750, 0.8288, 0.6068),
        "paper-no-entity-attention": (0.7269, 0.5687, 0.8255, 0.6013),
        "paper-no-interaction-attention": (0.7295, 0.5724, 0.8272, 0.6039),
        "hsrec-paper": (0.7411, 0.5871, 0.8367, 0.6173),
    },
    "amazon-book": {
        "bpr": (0.5777, 0.4305, 0.7113, 0.4738),
        "ncf": (0.5866, 0.4511, 0.6993, 0.4877),
        "tensor": (0.5704, 0.4405, 0.6804, 0.4762),
        "gru4rec": (0.6047, 0.4597, 0.7317, 0.5008),
        "narm": (0.5997, 0.4558, 0.7255, 0.4966),
        "sasrec": (0.6774, 0.5418, 0.7812, 0.5757),
        "tisasrec": (0.6836, 0.5481, 0.7898, 0.5808),
        "hsrec-paper": (0.7001, 0.5644, 0.8051, 0.6021),
    },
}
