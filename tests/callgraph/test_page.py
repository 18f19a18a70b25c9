import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import sparse

from pytest_methodgen.callgraph.layout import lay_out


def test_classes_do_not_overlap_and_hold_their_methods():
    chance = np.random.default_rng(1)
    classes = np.concatenate([np.arange(40), chance.integers(0, 6, 260)])
    points, centres, radii = lay_out(sparse.csr_array(chance.random((300, 300)) < 0.01), classes, np.arange(40) % 3)
    assert (abs(points - centres[classes]) < radii[classes]).all()
    gaps = abs(centres[:, None] - centres) - radii[:, None] - radii
    assert gaps[~np.eye(40, dtype=bool)].min() > 0


@pytest.fixture
def opened(page, folder, callgraph):
    callgraph("view", folder)
    page.goto((folder / "callgraph.html").as_uri())
    drawn(page)
    return page


def drawn(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false", timeout=30_000)


def picture(page, canvas):
    drawn(page)
    return page.locator(canvas).evaluate("canvas => canvas.toDataURL()")


def click(page, element, place):
    x, y = page.evaluate(place)
    page.locator(element).click(position={"x": x, "y": y})


@pytest.mark.slow
def test_a_click_in_the_graph_shows_a_vertex_s_edges_and_its_body_as_text(opened):
    page, before = opened, picture(opened, "#graph-canvas")
    expect(page.locator("#panel")).to_contain_text("shop.io")
    click(page, "#graph-canvas", "onScreen(graph.vertices[0])")
    expect(page.locator("#callees li")).to_have_text(["Cart.add(int)× 1", "Audit.log(int)× 3"])
    expect(page.locator("#panel pre .comment")).to_have_text("// </script><img src=x>")
    assert picture(page, "#graph-canvas") != before
    page.click("#callers >> text=Cart.total")
    expect(page.locator("#panel h2")).to_have_text("Cart.total(int)")
    page.keyboard.press("Escape")
    page.locator("#graph-canvas").dispatch_event("wheel", {"deltaY": 300})
    assert picture(page, "#graph-canvas") != before
    page.click("#fit")
    assert picture(page, "#graph-canvas") == before


@pytest.mark.slow
def test_each_control_changes_the_matrix_and_a_click_goes_to_the_edge(opened):
    page = opened
    page.keyboard.press("2")
    pictures = [picture(page, "#matrix-canvas")]
    for control, value in (("#scale", "binary"), ("#order", "in-degree"), ("#order", "class"), ("#cell", "16")):
        page.select_option(control, value)
        pictures.append(picture(page, "#matrix-canvas"))
    assert len(set(pictures)) == 5
    assert page.evaluate("[SCALES.log(10, 100), SCALES.linear(2, 5)]") == [0.5, 0.25]
    click(page, "#matrix-scroller", "cellOf(graph.edges.find(edge => edge.weight === 3))")
    expect(page.locator("#callees [aria-current=true]")).to_have_text("Audit.log(int)× 3")


@pytest.mark.slow
def test_the_table_is_searched_and_sorted(opened):
    page, names = opened, opened.locator("#rows td:first-child")
    page.click("[data-view=table]")
    expect(names).to_have_text(["Audit.log(int)", "Audit.unused(int)", "Cart.add(int)", "Cart.total(int)"])
    page.click("[data-sort=in]")
    expect(names.first).to_have_text("Cart.add(int)")
    page.fill("#search", "cart.tot")
    expect(names).to_have_text(["Cart.total(int)"])
    names.click()
    expect(page.locator("#callees")).to_have_text("Cart.add(int)× 1")


@pytest.mark.slow
def test_a_method_is_found_and_opened_by_keyboard_from_the_opening_view(opened):
    page = opened
    expect(page.locator("#search")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("Cart#total")
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_have_text("Cart.total(int)")
    page.fill("#search", "audit")
    for _ in range(2):
        page.keyboard.press("ArrowDown")
    expect(page.locator("#panel h2")).to_have_text("Audit.unused(int)")


@pytest.mark.slow
def test_a_phone_shows_the_graph_and_the_panel_at_its_full_width(opened):
    opened.set_viewport_size({"width": 375, "height": 700})
    assert [opened.locator(part).bounding_box()["width"] for part in ("#graph-canvas", "#panel")] == [375, 375]
    assert opened.evaluate("document.documentElement.scrollWidth") == 375


@pytest.mark.slow
def test_the_address_names_the_method_and_back_undoes_a_whole_walk(opened):
    page, start = opened, opened.url
    page.keyboard.press("/")
    page.keyboard.type("a")
    for _ in range(3):
        page.keyboard.press("ArrowDown")
    expect(page.locator("#panel h2")).to_have_text("Cart.add(int)")
    address = page.url
    assert "Cart%3A%3Aadd" in address
    page.go_back()
    assert page.url == start
    page.goto(address.replace("%3Aadd", "%3Agone"))
    expect(page.locator("#panel")).to_contain_text("has no method")


@pytest.mark.slow
def test_an_exact_name_comes_first_and_keys_sort_and_leave_the_method_that_is_read(opened):
    page, names = opened, opened.locator("#rows td:first-child")
    page.evaluate("graph.vertices.find(one => one.name === 'unused').id += ' total'")
    page.fill("#search", "old")
    page.keyboard.press("Escape")
    page.keyboard.press("/")
    page.keyboard.type("total")
    expect(names).to_have_text(["Cart.total(int)", "Audit.unused(int)"])
    page.keyboard.press("Enter")
    page.fill("#search", "")
    page.focus("[data-sort=in] button")
    page.keyboard.press("Enter")
    expect(names.first).to_have_text("Cart.add(int)")
    page.focus("#panel")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#panel h2")).to_have_text("Cart.total(int)")
