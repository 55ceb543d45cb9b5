"""The command that fetches the sentence encoders ahead of their first use."""

import click


@click.command()
@click.argument("names", nargs=-1)
def models(names: tuple[str, ...]) -> None:
    """Download the sentence encoders now.

    That prepares an image, or a machine that will be offline.

    NAMES are hub names or folders; by default, WEBCLUSTER_MODEL and WEBCLUSTER_MULTILINGUAL_MODEL.
    """
    from webcluster.default_models import configured_models
    from webcluster.engine.encoders.onnx import OnnxEncoder
    from webcluster.engine.labels.subjects import subject_vectors
    from webcluster.engine.types import ModelUnavailable

    failures = []
    for name in dict.fromkeys(names or configured_models()):
        try:
            # Also keeps the general subjects' vectors on disk, so that no job has to encode them.
            vector = subject_vectors(OnnxEncoder(name))[0]
        except ModelUnavailable as error:
            failures.append(f"{name} can't be loaded: {error.__cause__}")
        else:
            click.echo(f"{name} is ready ({len(vector)} dimensions)")
    if failures:
        raise click.ClickException("\n".join(failures))
