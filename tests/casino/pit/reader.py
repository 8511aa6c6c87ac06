"""Someone at the pages without a browser, for tests to which one would add nothing."""

from html.parser import HTMLParser

from django.test import Client


class Page(HTMLParser):
    """A response's words, links and alerts, and what its form would send."""

    def __init__(self, response):
        super().__init__()
        # A download is read to its end, so that an error in writing it shows.
        self.status, self.html = (
            response.status_code,
            response.getvalue().decode(errors="replace" if response.streaming else "strict"),
        )
        query = response.request["QUERY_STRING"]
        self.url = response.wsgi_request.get_full_path().partition("?")[0] + (f"?{query}" if query else "")
        self.links, self.values, self.alerts, self.promised = [], {}, [], None
        self.offered = {}  # The values of each set of checkboxes, ticked or not.
        self._words, self._open = [], {}
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        name, value = given.get("name"), given.get("value") or ""
        self._open[tag] = given, len(self._words)
        if tag in ("td", "th", "dd", "dt", "p", "li", "small", "h1", "h2", "br"):
            self._words.append(" ")
        if given.get("type") == "checkbox":
            self.offered.setdefault(name, []).append(value)
        if tag == "input" and (given.get("type") not in ("checkbox", "radio", "submit") or "checked" in given):
            self.values.setdefault(name, []).append(value or ("on" if given.get("type") == "checkbox" else ""))
        elif tag == "option":
            select = self._open["select"][0].get("name")
            if "selected" in given or select not in self.values:
                self.values[select] = [value]
        elif name == "promised":
            self.promised = value

    def handle_endtag(self, tag):
        given, start = self._open.pop(tag, ({}, 0))
        words = " ".join("".join(self._words[start:]).split())
        if tag == "a":
            self.links.append((words, given["href"]))
        elif words and "hidden" not in given and (given.get("role") == "alert" or given.get("class") == "errorlist"):
            self.alerts.append(words)

    def handle_data(self, data):
        self._words.append(data)

    def link(self, words):
        return next(url for text, url in self.links if text == words)


class Reader:
    def __init__(self, staff=None, **options):
        self.client = Client(**options)
        if staff:
            self.client.force_login(staff.user)

    def open(self, url, **query):
        return Page(self.client.get(url, query, follow=True))

    def follow(self, page, *links):
        for words in links:
            page = self.open(page.link(words))
        return page

    def send(self, page, **typed):
        """The page's form, with what it holds and what is typed over that."""
        return Page(self.client.post(page.url, page.values | typed, follow=True))

    def confirm(self, page, **typed):
        assert page.promised, page.alerts
        return self.send(page, promised=page.promised, **typed)

    def do(self, url, **typed):
        """Carry an action out from start to end. The answer is the page that it leads to."""
        page = self.open(url)
        page = page if page.promised else self.send(page, **typed)
        page = self.confirm(page) if page.promised else page
        assert "Done." in page.text or "Sent for approval." in page.text, page.alerts
        return page
