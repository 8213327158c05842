def main() -> None:
    import click

    from tidepool.cli.serve import serve

    click.Group(commands=[serve])()
