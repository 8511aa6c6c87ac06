import logging
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from tqdm import tqdm

from casino.core.commands import PitbookCommand, argument_type
from casino.core.db import database
from casino.core.errors import WrongState
from casino.ops import demo_home
from casino.ops.server import DEFAULT_ADDRESS, Address, Listener, serve
from casino.simulation import demo
from casino.simulation.faults import SIZES, Fault
from casino.simulation.floor import SimulatedFloor
from reports import formats
from reports.models import StoredReport

FLOOR = {"tables": 2, "rated": 3, "other_games": 2, "premium": 1}
TABLES, DAYS, SEED = sum(FLOOR.values()), 2, 1
# This fault shows within a day, so that the report has an alert.
FAULTS = {Fault.FIRST_CARD: SIZES[Fault.FIRST_CARD].usual}


def _listen(bind: Address | None) -> Listener:
    try:
        return Listener(bind or DEFAULT_ADDRESS)
    except WrongState:
        if bind:
            raise
        return Listener(DEFAULT_ADDRESS._replace(port=0))


def _own_command() -> str:
    """Return the shell command that runs this installation. In a clone, `pitbook` is not on the path."""
    started, on_path = Path(sys.argv[0]).absolute(), shutil.which("pitbook")
    if on_path and started.exists() and started.samefile(on_path):
        return "pitbook"
    return shlex.join([sys.executable, str(started)])


class Command(PitbookCommand):
    help = "Simulate a floor, print last night's hold report and serve the pages. It has a data folder of its own."
    # An earlier demo's database is removed before the new one is opened.
    needs_database = False
    needs_home = True

    def add_arguments(self, parser: CommandParser) -> None:
        serving = parser.add_mutually_exclusive_group()
        serving.add_argument("--no-serve", action="store_true", help="stop after the report")
        serving.add_argument(
            "--bind",
            type=argument_type(Address.parse),
            metavar="HOST:PORT",
            help=f"default: {DEFAULT_ADDRESS}, or any free port if that is taken",
        )

    def handle(self, *, no_serve: bool, bind: Address | None, **options: Any) -> None:
        if not demo_home.is_claimed(settings.PITBOOK_HOME):
            raise CommandError("Start the demo as `pitbook demo`, which gives it a data folder of its own.")
        listener = None if no_serve else _listen(bind)
        # Hashing is slow on purpose, and needs no database, so it has another core while the floor is played.
        with ThreadPoolExecutor(1) as hasher:
            passwords = hasher.submit(demo.new_passwords)
            floor = self._simulate()
        self._report(floor)
        accounts = demo.add_accounts(passwords.result())
        home = f"PITBOOK_HOME={shlex.quote(str(settings.PITBOOK_HOME))}"
        demo.ask_for_credit(floor)
        if listener is None:
            self._list(accounts)
            self.note(
                f"To sign in with these, and for the API docs at /api/v1/docs, run:\n  {home} {_own_command()} serve"
            )
            return
        live = demo.LiveFloor(floor)

        def welcome() -> None:
            self._list(accounts)
            self.note(
                f"Sign in at {listener.url}/ as boss to see the floor, where simulated play goes on.\n"
                f"{live.free_table} is open and unattended, for you to deal at.\n"
                f"The API docs are at {listener.url}/api/v1/docs.\n"
                f"Other commands reach this casino as {home} {_own_command()} COMMAND.\n"
                "Ctrl-C stops the demo."
            )

        with live.playing():
            serve(listener, note=self.note, on_ready=welcome)

    def _simulate(self) -> SimulatedFloor:
        self.note(f"Simulating {TABLES} tables for {DAYS} days in {settings.PITBOOK_HOME}. The next demo replaces it.")
        demo_home.clear(settings.PITBOOK_HOME)
        database.create_from_models()
        demo.set_up_house()
        floor = SimulatedFloor(**FLOOR, days=DAYS, seed=SEED, faults=FAULTS)
        with tqdm(total=TABLES * DAYS, unit="table-day", desc="Dealing", disable=None, leave=False) as bar:
            floor.play(bar.update, briefly=True)
        demo.add_people(floor.staff)
        for line in floor.faults.summary():
            self.note(line)
        return floor

    def _report(self, floor: SimulatedFloor) -> None:
        self.note("Running the nightly job.\n\n")
        logging.getLogger("reports").setLevel(logging.WARNING)
        demo.run_nights([day.day for day in floor.days])
        report = StoredReport.objects.filter(day=floor.last_day).latest("revision")
        self.stdout.write(formats.as_file(report.body, "text").content.decode())
        self.stdout.flush()

    def _list(self, accounts: list[demo.Account]) -> None:
        rows = [("Role", "Name", "Password", "API token"), *((a.role.label, *a[1:]) for a in accounts)]
        lines = [f"{role!s:<10}{name:<9}{password:<16}{token}" for role, name, password, token in rows]
        self.note("\n".join(["", *lines, "", ""]))
