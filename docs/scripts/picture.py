"""Draws `figures/explanation.png`: the first card of the page that `hsrec demo --html` writes.

    python docs/scripts/picture.py

It needs `chromium` on the path.
"""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageChops

from hsrec_geo.cli import main

PICTURE = Path(__file__).parents[1] / "figures" / "explanation.png"
ONLY_THE_CARD = """<style>
body { background: white }
header, h2, .lead, section + section, .card + .card { display: none }
</style></head>"""

with TemporaryDirectory() as folder:
    page, shot = Path(folder, "page.html"), Path(folder, "shot.png")
    if status := main(["demo", "--quiet", "--html", str(page)]):
        raise SystemExit(status)
    page.write_text(page.read_text("utf-8").replace("</head>", ONLY_THE_CARD), "utf-8")
    browser = [
        "chromium",
        "--headless",
        "--no-sandbox",  # Or root could not run it. The page is ours, and has no script.
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--hide-scrollbars",
        f"--user-data-dir={folder}/profile",
        "--force-device-scale-factor=1.5",
        "--window-size=1120,1200",
        f"--screenshot={shot}",
    ]
    subprocess.run([*browser, page.as_uri()], check=True, capture_output=True)
    whole = Image.open(shot).convert("RGB")
card = whole.crop(ImageChops.invert(whole).getbbox())
card.quantize(256).save(PICTURE, optimize=True)
