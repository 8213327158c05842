import os

import click


@click.command()
@click.option("--bind", default="127.0.0.1:8000", metavar="HOST:PORT", show_default=True)
@click.option("--workers", default=2, type=click.IntRange(min=1), show_default=True)
def serve(bind: str, workers: int) -> None:
    """Run the server."""
    os.environ.setdefault("TIDEPOOL_URL", f"http://{bind}")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tidepool.settings")
    import django
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0)
    from tidepool.server import Server

    Server(bind, workers, lambda: click.echo(f"Tidepool is at {os.environ['TIDEPOOL_URL']}")).run()
