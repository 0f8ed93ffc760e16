"""Working in Label Studio's editor, in a real browser."""

from playwright.sync_api import expect

TEXT, MARKED = ".lsf-htx-richtext", ".htx-highlight"

_BOX_OF_A_WORD = """([selector, word]) => {
    const text = document.querySelector(selector);
    const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const at = walker.currentNode.data.indexOf(word);
        if (at < 0) continue;
        const range = document.createRange();
        range.setStart(walker.currentNode, at);
        range.setEnd(walker.currentNode, at + word.length);
        return range.getBoundingClientRect().toJSON();
    }
}"""


def open_queue(page, label_studio, login, link):
    expect.set_options(timeout=60_000)
    page.goto(f"{label_studio.url}/user/login/")
    page.fill("#email", login.email)
    page.fill("#password", login.password)
    page.click("button[type=submit]")
    page.goto(link)


def mark(page, word, label):
    page.locator(".lsf-label", has_text=label).first.click()
    box = page.evaluate(_BOX_OF_A_WORD, [TEXT, word])
    middle = box["top"] + box["height"] / 2
    page.mouse.move(box["left"] + 1, middle)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, middle, steps=5)
    page.mouse.up()


def submit(page):
    with page.expect_response(lambda response: "next_task" in response.url):
        page.get_by_test_id("bottombar-submit-button").click()
