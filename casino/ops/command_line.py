"""Django's command line, with Pitbook's own help, version and checks."""

from difflib import get_close_matches

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, ManagementUtility, get_commands, load_command_class
from django.db import connection
from filelock import FileLock

from casino.ops import demo_home, environment, startup

_OWN_PACKAGES = ("casino", "ledger", "reports", "tables")
# In the order in which a newcomer needs them. Any other command of Pitbook's follows.
_LISTED_FIRST = ("demo", "serve", "add_staff", "change_staff", "house", "import_hands", "hold_report", "reconcile")
# These commands of Django's would bypass the roles and the audit trail.
_REFUSED_COMMANDS = {
    "createsuperuser": "Pitbook has no superuser; use `pitbook add_staff NAME --role pit_boss --admin --password`.",
    "changepassword": "Use `pitbook change_staff NAME --password`.",
}


class _Utility(ManagementUtility):
    def main_help_text(self, commands_only: bool = False) -> str:
        commands = {name: app for name, app in sorted(get_commands().items()) if name not in _REFUSED_COMMANDS}
        if commands_only:
            return "\n".join(commands)
        own = [name for name, app in commands.items() if app.partition(".")[0] in _OWN_PACKAGES]
        summaries = {
            name: load_command_class(commands[name], name).help.partition(". ")[0].rstrip(".")
            for name in dict.fromkeys([*_LISTED_FIRST, *own])
        } | {"migrate": "Bring the database up to date"}
        width = max(map(len, summaries))
        lines = [
            f"Pitbook {environment.version()}, a casino's back office for table games.",
            "",
            "Usage: pitbook COMMAND [OPTIONS]",
            "",
            *(f"  {name:<{width}}  {summary}" for name, summary in summaries.items()),
            "",
            "`pitbook help COMMAND` gives a command's options. `pitbook help --commands` lists Django's commands too.",
        ]
        return "\n".join(lines)


def run(arguments: list[str]) -> None:
    name = arguments[0] if arguments else "help"
    if name in ("--version", "version"):
        print(f"pitbook {environment.version()}")
        return
    startup.refuse_pytables()
    only_help = name == "help" or not {"-h", "--help"}.isdisjoint(arguments)
    if name == "demo" and not only_help:
        demo_home.claim()
    django.setup()
    for asked in arguments[1:2] if name == "help" else [name]:
        _require_command(asked)
    utility = _Utility(["pitbook", *arguments])
    if only_help:
        utility.execute()
    elif name == "migrate":
        _migrate(utility)
    else:
        _prepare_for(utility.fetch_command(name))
        startup.tune_gc()
        utility.execute()


def _require_command(name: str) -> None:
    if name in _REFUSED_COMMANDS:
        raise ImproperlyConfigured(_REFUSED_COMMANDS[name])
    if name not in get_commands() and name not in ("-h", "--help", "--commands"):
        close = get_close_matches(name, get_commands().keys() - _REFUSED_COMMANDS.keys(), n=1)
        hint = f"Did you mean `{close[0]}`?" if close else "`pitbook help` lists them."
        raise ImproperlyConfigured(f"There is no command {name!r}. {hint}")


def _prepare_for(command: BaseCommand) -> None:
    """Prepare what a command needs. Django's own commands have no `needs_database`, and connect only if they must."""
    needs_database = getattr(command, "needs_database", None)
    needs_home = getattr(command, "needs_home", False)
    if needs_database is not False or needs_home:
        startup.prepare()
    if (needs_database or needs_home) and connection.vendor != "sqlite":
        connection.ensure_connection()


def _migrate(utility: ManagementUtility) -> None:
    """Run `migrate`, in one process at a time."""
    from casino.core import house
    from casino.core.models import House

    startup.prepare()
    with FileLock(settings.PITBOOK_HOME / "migrate.lock"):
        utility.execute()
    # `migrate --plan`, for one, leaves a new database without its settings.
    if House._meta.db_table in connection.introspection.table_names() and House.objects.exists():
        house.require_environment_to_agree()
