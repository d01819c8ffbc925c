"""The report in a real browser, from file://."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.ndimage import distance_transform_edt
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import harness
from harness.report.comparison_page import comparison_page

MARKUP = "<img src=x onerror=alert(1)>$$x$$&amp;"


def scene(seed):
    return harness.staged_scene(seed, width=96, height=72, objects=3)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """36 cells on 14 photos, which is more than the viewer holds. Their names are markup."""
    out = tmp_path_factory.mktemp("page")
    scenes = {f"{seed}{MARKUP}</script>": scene(seed) for seed in range(14)}
    return out, harness.run(
        "space=rgb,lab,luv,h1h2h3",
        "algorithm=sobel,roberts,canny",
        "smooth=1,3,5",
        images={name: each.pixels for name, each in scenes.items()},
        truth={name: each.truths[0].labels for name, each in scenes.items()},
        out=out,
        track=False,
        quiet=True,
    )


class Page:
    def __init__(self, browser, path, width=1400):
        self.browser = browser
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        browser.get(Path(path).resolve().as_uri())

    def js(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def until(self, script):
        wait = WebDriverWait(self.browser, 30, poll_frequency=0.02)
        return wait.until(lambda _: self.js(f"return {script}"))

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def drawn(self, part):
        self.js(f"document.querySelector('#{part} [data-draw]').scrollIntoView()")
        return self.until(f"document.querySelector('#{part} .drawn')")

    def draw_all(self):
        for holder in self.browser.find_elements("css selector", "[data-draw]"):
            self.js("window.next = arguments[0]; next.scrollIntoView()", holder)
            self.until("next.classList.contains('drawn')")

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.js(script, selector)

    def column(self, part, name):
        place = self.texts(f"#{part} th").index(name) + 1
        return self.texts(f"#{part} td:nth-child({place})")

    def choose(self, name, text):
        Select(self.find(f"select[name='{name}']")).select_by_visible_text(text)

    def chosen(self, name):
        return Select(self.find(f"select[name='{name}']")).first_selected_option.text

    def click(self, label):
        self.browser.find_element(
            "xpath", f"//*[self::button or self::th][.='{label}']"
        ).click()

    def pane(self, place):
        """Its pixels, once the viewer is at rest."""
        self.until("document.querySelector('.viewer').ariaBusy === 'false'")
        width, values = self.js(
            "const c = document.querySelectorAll('.window canvas')[arguments[0]];"
            "const { data } = c.getContext('2d').getImageData(0, 0, c.width, c.height);"
            "return [c.width, [...data]]",
            place,
        )
        return np.reshape(values, (-1, width, 4))[..., :3]

    def point_at(self, selector, x, y):
        """Move the mouse to a point of a chart, given in its own units."""
        holder = self.find(selector)
        self.js("arguments[0].scrollIntoView({block: 'center'})", holder)
        left, top = self.js(
            "const view = Bokeh.index.find_one(arguments[0].plots[0]);"
            "const box = view.el.getBoundingClientRect();"
            "return [box.left + view.frame.x_scale.compute(arguments[1]),"
            " box.top + view.frame.y_scale.compute(arguments[2])]",
            holder, x, y,
        )  # fmt: skip
        actions = ActionChains(self.browser, duration=0)
        for nudge in (1, 0):
            actions.w3c_actions.pointer_action.move_to_location(
                round(left) + nudge, round(top)
            )
        return actions

    def tooltip(self):
        return self.until(
            "(function within(root) { return [...root.querySelectorAll('*')].flatMap(e =>"
            " e.shadowRoot ? [...[...e.shadowRoot.querySelectorAll('b')].map(b => b.textContent),"
            " ...within(e.shadowRoot)] : []) })(document).join(' | ')"
        )


@pytest.fixture
def page(browser, run):
    yield Page(browser, run[0] / "report.html")
    assert browser.get_log("browser") == []


def scene_named(name):
    return scene(int(name.partition("<")[0]))


def test_the_first_screen_has_a_picture_of_the_winner_which_enlarges_and_closes(
    page, run
):
    picture = page.find(".answer img")
    assert run[1].best("edges")["cell"] in picture.get_attribute("alt")
    assert page.js("return arguments[0].getBoundingClientRect().bottom", picture) < 900
    for close in (
        lambda: page.find("#enlarged").click(),
        ActionChains(page.browser).send_keys(Keys.ESCAPE).perform,
    ):
        picture.click()
        assert page.find("#enlarged").is_displayed()
        close()
        assert not page.find("#enlarged").is_displayed()


def test_the_viewer_shows_the_saved_models_edges_and_their_errors(page, run):
    results = run[1]
    page.drawn("edges_viewer")
    assert page.texts("select[name='first cell'] option")[:4] == list(
        results.summary["cell"][:4]
    )
    sample = scene_named(page.chosen("photo"))
    edges = results.model().predict(sample.pixels)
    page.find("input[type=checkbox]").click()
    assert np.array_equal(page.pane(2).max(axis=2) == 0, edges)
    assert abs(page.pane(0) - sample.pixels).mean() < 6

    page.choose("view", "Errors")
    truth, shown = sample.truths[0].boundary(None), page.pane(2)
    is_near = distance_transform_edt(~truth) <= 2
    missed = truth & (distance_transform_edt(~edges) > 2)
    assert np.array_equal((shown == (0, 0, 0)).all(axis=2), edges & is_near)
    assert np.array_equal((shown == (230, 110, 0)).all(axis=2), edges & ~is_near)
    assert np.array_equal((shown == (30, 144, 255)).all(axis=2), missed)

    page.choose("view", "Result")
    page.find("input[type=range]").send_keys(3 * Keys.RIGHT)
    doubled = replace(results.model(), threshold=2 * results.model().threshold)
    assert np.array_equal(page.pane(2).max(axis=2) == 0, doubled.predict(sample.pixels))

    page.choose("view", "Channel 2")
    channel = harness.convert(sample.pixels, results.model().space)[..., 1]
    assert np.corrcoef(page.pane(2)[..., 0].ravel(), channel.ravel())[0, 1] > 0.98


def test_all_panes_zoom_and_pan_together(page):
    page.drawn("edges_viewer")

    def transform():
        each = page.js(
            "return [...document.querySelectorAll('.window canvas')].map(c => c.style.transform)"
        )
        assert len(each) == 4 and len(set(each)) == 1
        return each[0]

    fitted, window = transform(), page.find(".window")
    ActionChains(page.browser, duration=0).double_click(window).perform()
    zoomed = transform()
    ActionChains(page.browser, duration=0).drag_and_drop_by_offset(
        window, 40, 20
    ).perform()
    assert len({fitted, zoomed, transform()}) == 3
    page.click("1:1")
    assert transform().endswith("scale(1)")
    page.click("Fit")
    assert transform() == fitted


def test_the_plot_leads_to_the_worst_photo_and_to_where_two_cells_differ(page, run):
    page.drawn("edges_viewer")
    scores = run[1].per_image("pratt")
    first, second, third = run[1].summary["cell"][:3]
    page.click("Worst")
    assert page.chosen("photo") == scores[first].idxmin()
    page.click("Differ most")
    assert page.chosen("photo") == (scores[first] - scores[second]).abs().idxmax()
    page.choose("second cell", third)
    page.click("Worst")
    page.click("Differ most")
    assert page.chosen("photo") == (scores[first] - scores[third]).abs().idxmax()

    page.click("Worst")
    page.click("Worst")
    page.until("document.querySelector('.photo-plot').ariaBusy === 'false'")
    worst = scores.loc[scores[first].idxmin()]
    page.point_at(".photo-plot", worst[third], worst[first]).click().perform()
    page.until(
        f"document.querySelector('select[name=photo]').selectedOptions[0].text === {worst.name!r}"
    )


def test_a_table_sorts_best_first_searches_and_filters(page, run):
    summary = run[1].summary
    page.drawn("edges_ranking")
    assert page.column("edges_ranking", "cell") == list(summary["cell"][:25])
    page.click("fom")
    assert (
        page.column("edges_ranking", "cell")[0]
        == summary.set_index("cell")["fom"].idxmax()
    )
    page.click("ms")
    times = list(map(float, page.column("edges_ranking", "ms")))
    assert times == sorted(times)
    page.choose("space", "lab")
    assert set(page.column("edges_ranking", "space")) == {"lab"}
    page.find("#edges_ranking input").send_keys("smooth=5 CANNY")
    assert page.column("edges_ranking", "cell") == ["canny lab euclidean smooth=5"]
    assert (
        page.js("return getComputedStyle(document.querySelector('td.pinned')).position")
        == "sticky"
    )


def test_a_point_names_its_cell(page, run):
    page.drawn("figure_edges_quality_time")
    worst = run[1].summary.iloc[-1]
    page.point_at(
        "#figure_edges_quality_time .chart", 1000 * worst["seconds"], worst["pratt"]
    ).perform()
    assert worst["cell"] in page.tooltip()


def test_on_a_phone_and_in_the_dark_all_is_drawn_and_nothing_overflows(browser, run):
    page = Page(browser, run[0] / "report.html", width=380)
    page.find("#scheme").click()
    page.draw_all()
    assert page.js("return document.documentElement.scrollWidth") <= 380
    assert (
        page.js("return getComputedStyle(document.body).backgroundColor")
        == "rgb(21, 24, 28)"
    )
    assert (
        page.js(
            "return parseFloat(getComputedStyle(document.querySelector('.heat td')).fontSize)"
        )
        >= 12
    )
    assert (
        page.js(
            "return performance.getEntriesByType('resource').filter(e => e.name.startsWith('http'))"
        )
        == []
    )
    assert browser.get_log("browser") == []


def test_names_stay_text_in_every_part(browser, scenes):
    Path("truth").mkdir()
    for seed in range(6):
        labels = scene(seed).truths[0].labels.astype(np.uint8)
        for shift, folder in enumerate(["truth", MARKUP, f"2{MARKUP}", "3"]):
            Path(folder).mkdir(exist_ok=True)
            Image.fromarray(np.roll(labels, shift, 0)).save(
                f"{folder}/{seed}{MARKUP}.png"
            )
    quiet = {"track": False, "quiet": True}
    harness.score([MARKUP, f"2{MARKUP}", "3"], "truth", out=f"a{MARKUP}", **quiet)
    harness.score([MARKUP, "3"], "truth", out="b", report=False, **quiet)
    harness.compare(f"a{MARKUP}", "b", out="changes.html", quiet=True)
    for path in ("changes.html", f"a{MARKUP}/report.html"):
        page = Page(browser, path)
        page.draw_all()
        assert MARKUP in page.find("h1").text and MARKUP in page.texts("td")
        assert not page.js("return document.querySelector('img[src=x]')")
    first = harness.load_results(f"a{MARKUP}").summary.iloc[0]
    page.point_at("#figure_edges_ranking .chart", first["ods"], 0).perform()
    assert page.tooltip() == MARKUP
    assert browser.get_log("browser") == []


def test_a_page_of_5000_cells_stays_small_and_can_be_searched(browser, run, rng):
    before, change = rng.random(5000), rng.normal(0, 0.01, 5000)
    changes = pd.DataFrame(
        {"cell": [f"sobel sigma={i}" for i in range(5000)], "outcome": "unclear"}
    )
    changes = changes.assign(
        score="pratt",
        before=before,
        after=before + change,
        change=change,
        low=-1,
        high=1,
    )
    Path("many.html").write_bytes(comparison_page(("a", "b"), run[1], changes, []))
    assert Path("many.html").stat().st_size < 2e6
    page = Page(browser, "many.html")
    page.draw_all()
    assert len(page.texts("tbody tr")) == 25
    page.find("input[type=search]").send_keys("=4321")
    assert page.texts("td.pinned") == ["sobel sigma=4321"]


def test_results_of_0_1_get_a_viewer_of_their_pictures(browser):
    shutil.copytree(Path(__file__).parent / "stored/format_1", "old")
    page = Page(browser, harness.rebuild_report("old", quiet=True))
    page.draw_all()
    assert page.find(".answer img").get_property("naturalWidth") > 0
    assert page.texts("#edges_viewer select[name=view] option") == ["Result", "Errors"]
    assert page.pane(2).std() > 10
    assert "the claim needs a gain over 0" in page.find(".claim").text
    assert browser.get_log("browser") == []
