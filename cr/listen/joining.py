"""The start page, where new listeners join and earlier ones find their way back.

Several people may share a browser, so it keeps a cookie for each of them.
"""

import hashlib
import secrets
from pathlib import Path

import flask
from werkzeug.wrappers import Response

from cr.listen.design import Design
from cr.listen.store import Listener, Store, count_pages

MAX_NAME = 80
COOKIE_SECONDS = 90 * 24 * 3600


class Reception:
    """The views of the start page. Its methods are called while Flask handles a request."""

    def __init__(self, folder: Path, design: Design, store: Store) -> None:
        self.design, self.store = design, store
        self.cookie = "listener-" + hashlib.sha256(bytes(folder.resolve())).hexdigest()[:8]  # ports share cookies

    def remember(self, listener: Listener) -> None:
        """Have this browser's start page offer `listener` from now on."""

        @flask.after_this_request
        def set_cookie(response: Response) -> Response:
            name = f"{self.cookie}-{listener.number}"
            response.set_cookie(name, listener.token, max_age=COOKIE_SECONDS, httponly=True, samesite="Lax")
            return response

    def known(self) -> list[Listener]:
        """The listeners who have used this browser."""
        tokens = {token for name, token in flask.request.cookies.items() if name.startswith(self.cookie)}
        return sorted(filter(None, map(self.store.find, tokens)), key=lambda listener: listener.number)

    def welcome(self, problem: str = "") -> str:
        progress = [(listener, *count_pages(self.store.items(listener.number))) for listener in self.known()]
        return flask.render_template(
            "welcome.html",
            returning=[(listener, sent, pages) for listener, sent, pages in progress if sent < pages],
            finished=[listener for listener, sent, pages in progress if sent == pages],
            ticket=secrets.token_urlsafe(16),
            max_name=MAX_NAME,
            problem=problem,
        )

    def join(self) -> Response:
        """Enrol a listener, unless nothing would tell them from another who uses this browser.

        Each copy of the start page holds a random ticket. The listener's token is made from that ticket and their
        name, so a form that is sent twice, as by a double click, gives one listener.
        """
        name = " ".join(flask.request.form.get("name", "").split())[:MAX_NAME]
        ticket = flask.request.form.get("ticket") or secrets.token_urlsafe(16)
        token = hashlib.sha256(f"{ticket}/{name}".encode()).hexdigest()[:32]
        others = self.known()
        if earlier := self.store.find(token):  # once they have begun, it may be someone else who pressed Back
            others = [earlier] if any(item.plays for item in self.store.items(earlier.number)) else []
        if others and not name:
            return Response(
                self.welcome("Others use this browser too, so please give a name."), 409, mimetype="text/html"
            )
        if name.casefold() in {other.name.casefold() for other in others}:
            problem = f"{name} has already started. If you are someone else, please give another name."
            return Response(self.welcome(problem), 409, mimetype="text/html")
        listener = self.store.join(token, name, self.design.pages)
        self.remember(listener)
        return flask.redirect(flask.url_for("show", token=listener.token), 303)
