"""`lookback simulate`, worked in Chromium."""

import io
import re
from contextlib import suppress

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from firmware.simulator.server import serving

expect.set_options(timeout=90_000)


def key(page, label):
    return page.get_by_role("button", name=re.compile(rf"^\d: {label}$"))


def strike(page, label):
    """For a key whose hold means something else. A click is a hold if the browser is slow to see it end."""
    key(page, label).press("Enter")


def shows(page, text):
    expect(page.locator("#screen")).to_have_attribute("alt", re.compile(text))


def switch_on(page, address):
    page.goto(address)
    expect(page.get_by_label("As slow as e-ink")).to_be_checked()
    page.get_by_label("As slow as e-ink").uncheck()
    expect(key(page, "Teach")).to_be_visible()


def pixels(element):
    return np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("RGB"))


def pick(page, text):
    for _ in range(30):
        expect(key(page, "Pick")).to_be_visible()
        before = page.locator("#screen").get_attribute("alt")
        if re.search(f"Chosen: {text}", before):
            return key(page, "Pick").click()
        strike(page, "▼")
        expect(page.locator("#screen")).not_to_have_attribute("alt", before)
    raise AssertionError(f"no {text} in the list")


def test_keys_and_moves_work_and_the_users_own_files_are_left_alone(simulate, page, tmp_path):
    with simulate() as (address, _):
        switch_on(page, address)
        panel = Image.open(io.BytesIO(page.request.get(address + "screen.png").body())).convert("L")
        doubled = np.asarray(panel).repeat(2, 0).repeat(2, 1)
        assert np.array_equal(pixels(page.locator("#screen"))[:352, :528, 0], doubled)

        assert list((tmp_path / "temporary").glob("lookback-*/store"))
        page.keyboard.down("4")
        shows(page, "nothing to undo")
        page.keyboard.up("4")
        strike(page, "OK")
        expect(key(page, "Teach")).to_be_visible()
        page.keyboard.press("1")
        shows(page, "New place")
        strike(page, "Back")
        for label in ("Places", "Pick", "Photo"):
            key(page, label).click()
        shows(page, "step sideways")
        for step in range(1, 6):
            page.keyboard.press("d")
            expect(page.locator("#stance")).to_contain_text(f"{round(0.394 * step, 1):g} m east")
            with suppress(AssertionError):  # as a person would, wait a little to read the screen
                expect(key(page, "Save")).to_be_visible(timeout=2000)
                break
        key(page, "Save").click()
        shows(page, r"Marked\.")  # and not "Marked, with no depth"

        stance, barn = page.locator("#stance"), pixels(page.locator("#view"))
        page.get_by_role("button", name="Rock garden").click()
        expect(stance).to_have_text("Heading 125°, pitch 0°, roll 0°, 10 m east, -6 m north")
        assert np.abs(pixels(page.locator("#view")) - barn.astype(int)).mean() > 5
        page.keyboard.press("ArrowLeft")
        page.get_by_role("button", name="Step on").click()
        expect(stance).to_have_text("Heading 120°, pitch 0°, roll 0°, 10.9 m east, -6.5 m north")
        box = page.locator("#view").bounding_box()
        page.mouse.move(box["x"] + 10, box["y"] + 10)
        page.mouse.down()
        page.mouse.move(box["x"] + 10 + box["width"] / 2, box["y"] + 10, steps=5)
        page.mouse.up()
        expect(stance).to_contain_text("Heading 89°")
    expect(page.get_by_role("alert")).to_contain_text("stopped")
    assert not (tmp_path / "home").exists()
    assert not list((tmp_path / "temporary").glob("lookback-*"))


def test_a_phone_photographs_a_panorama_into_a_named_store_and_shuts_down(
    simulate, browser, lookback, tmp_path
):
    Image.new("RGB", (512, 256), (200, 30, 30)).save(tmp_path / "red.jpg")
    with (
        simulate("--panorama", tmp_path / "red.jpg", before=["--store", lookback.store]) as (address, run),
        browser.new_context(viewport={"width": 320, "height": 640}, has_touch=True) as phone,
    ):
        switch_on(page := phone.new_page(), address)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert np.allclose(pixels(page.locator("#view"))[100, 100], (200, 30, 30), atol=5)
        key(page, "Photo").tap()
        shows(page, "New place")
        strike(page, "Back")
        strike(page, "More")
        pick(page, "Switch off")
        key(page, "Off").tap()
        assert run.wait(60) == 0
    assert len(lookback.export()) == 1
    assert not (tmp_path / "home").exists()


def test_another_site_can_neither_frame_nor_work_it(browser):
    done = []
    with (
        serving(0, {"index.html": lambda: b"<p>ours"}, {"key": lambda: done.append(1)}) as address,
        browser.new_page() as page,
    ):
        post = (
            "address => fetch(address + 'key', {method: 'POST', mode: 'no-cors', body: '{}'}).catch(() => 0)"
        )
        page.set_content(f'<iframe src="{address}"></iframe>')
        page.evaluate(post, address)
        assert "ours" not in page.frames[1].content()
        assert not done
        page.goto(address)
        page.evaluate(post, address)
        assert done


def test_a_photo_that_is_no_panorama_is_named(lookback, tmp_path):
    Image.new("RGB", (64, 48)).save(tmp_path / "flat.jpg")
    done = lookback("simulate", "--no-browser", "--panorama", tmp_path / "flat.jpg", exits=1)
    assert "flat.jpg" in done.stderr
    assert "twice as wide" in done.stderr
