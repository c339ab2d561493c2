"""Make the manual's pictures again: python docs/images/make.py. It needs Chromium and Fashion-MNIST."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import plansight as ps

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
STATES = {"blocks": 300, "grid": 420, "grid-3x4": 900, "hanoi": 700, "elevator": 500}

sheet = Image.new("RGB", (200 * len(STATES) - 8, 392), "white")
for column, (name, state) in enumerate(STATES.items()):
    for line, sprites in enumerate(["drawn", "fashion-mnist"]):
        sheet.paste(ps.render(name, state, sprites=sprites, pixels=192, seed=1), (200 * column, 200 * line))
sheet.save(HERE / "domains.png", optimize=True)

ferry = ps.compile(EXAMPLES / "ferry/domain.pddl", EXAMPLES / "ferry/problem.pddl")
sheet = Image.new("RGB", (6 * 136 - 8, 128), "white")
for at, picture in enumerate(
    ps.render(ferry, [0, 1, 5, 8, 13, 19], renderer=f"{EXAMPLES}/ferry/draw.py:harbour", pixels=128, seed=0)
):
    sheet.paste(picture, (136 * at, 0))
sheet.save(HERE / "ferry.png", optimize=True)

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.set_viewport_size({"width": 1200, "height": 2000})
    subprocess.run([sys.executable, "-m", "plansight", "demo", "--out", folder], check=True)
    page.goto((Path(folder) / "report.html").as_uri())
    cards = [page.locator(".frame").nth(at).bounding_box() for at in (0, 5)]
    width, height = cards[1]["x"] + cards[1]["width"] - cards[0]["x"], cards[0]["height"]
    clip = {"x": cards[0]["x"] - 4, "y": cards[0]["y"] - 4, "width": width + 8, "height": height + 8}
    page.screenshot(path=HERE / "demo.png", clip=clip)

    flat = EXAMPLES / "flat"
    ps.recognize(None, flat / "walk.csv", scene=flat / "scene.yaml", report=Path(folder) / "walk.html")
    page.goto((Path(folder) / "walk.html").as_uri())
    page.locator("#map svg").screenshot(path=HERE / "flat.png")

    log = ["walk door desk", "grasp mug desk", "fetch-water mug dispenser"]
    ps.recognize("household", log, report=Path(folder) / "plan.html")
    page.goto((Path(folder) / "plan.html").as_uri())
    tree = page.locator("#tree").bounding_box()
    clip = {"x": 0, "y": 0, "width": 1200, "height": tree["y"] + tree["height"] + 8}
    page.screenshot(path=HERE / "plan-recognition.png", clip=clip)
