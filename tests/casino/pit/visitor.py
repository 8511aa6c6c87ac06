"""Someone at a browser."""

from axe_playwright_python.sync_playwright import Axe
from django.test import Client
from playwright.sync_api import expect

from casino.staff import accounts

PHONE = {"width": 390, "height": 844}
TABLET = {"width": 820, "height": 1180}
DESKTOP = {"width": 1440, "height": 900}
PASSWORD = "nine-beats-eight"
# Preloading looks for a stylesheet's imports beside the page, and the 404s would count as console errors.
_AXE = {"resultTypes": ["violations"], "preload": False}


def _give_a_password(staff):
    if not staff.user.has_usable_password():
        accounts.set_password(user=staff.user, password=PASSWORD)


class Visitor:
    """`errors` gathers what the browser's console reports. A test that causes some on purpose clears it."""

    def __init__(self, context):
        self.page, self.errors = context.new_page(), []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on(
            "console", lambda line: line.type == "error" and self.errors.append(f"{self.page.url}: {line.text}")
        )

    def arrive_signed_in(self, staff, site):
        """Open the start page with a sign-in's cookie, which is quicker than filling in the form."""
        _give_a_password(staff)
        client = Client()
        client.force_login(staff.user)
        cookie = {"name": "sessionid", "value": client.cookies["sessionid"].value, "httpOnly": True, "sameSite": "Lax"}
        self.page.context.add_cookies([cookie | {"url": site}])
        self.page.goto("/")

    def sign_in_as(self, staff):
        _give_a_password(staff)
        self.sign_in(staff.user.username)

    def sign_in(self, name, password=PASSWORD):
        self.page.goto("/")
        self.fill({"Name": name, "Password": password})
        self.press("Sign in")
        expect(self.page.get_by_role("navigation", name="Sections")).to_be_visible()

    def fill(self, values):
        for label, value in values.items():
            self.page.get_by_label(label, exact=True).fill(value)

    def press(self, name):
        """The first link or button of that name."""
        link, button = (self.page.get_by_role(role, name=name, exact=True) for role in ("link", "button"))
        link.or_(button).first.click()
        self.page.wait_for_load_state()

    def sees(self, text):
        expect(self.page.locator("main")).to_contain_text(text)

    def confirms(self, promise):
        """Go on from a filled-in form, read what it will do, and do it."""
        if not self.page.locator(".promise").count():
            self.press("Continue")
        expect(self.page.locator(".promise")).to_contain_text(promise)
        self.page.locator(".promise button").click()
        expect(self.page.get_by_role("status").first).to_contain_text(promise)

    def flaws(self):
        """Sideways scroll, and axe's serious findings, on the page as it stands."""
        found = [
            f"{violation['id']}: {violation['nodes'][0]['html'][:120]}"
            for violation in Axe().run(self.page, options=_AXE).response["violations"]
            if violation["impact"] in ("serious", "critical")
        ]
        return found + self.overflow()

    def overflow(self):
        beyond = self.page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")
        return [f"scrolls {beyond}px sideways"] if beyond > 0 else []
