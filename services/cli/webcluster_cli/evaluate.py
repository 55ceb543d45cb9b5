"""`webcluster evaluate`. Imports stay inside the functions, so that `--help` is quick."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webcluster.methods import MethodError
from webcluster.outline import printable
from webcluster.parameters import Parameters
from webcluster_cli.failures import Exit, Failure
from webcluster_cli.job_fields import field_options, given_fields

if TYPE_CHECKING:
    from webcluster.evaluation.json_files import Case, Prediction
    from webcluster.evaluation.material import Material


@click.command(epilog="Exit codes: 0 done; 1 the clustering failed; 2 bad option or file.")
@click.argument("files", nargs=-1, required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--case", "case_id", metavar="ID|QUERY", help="Score only this case of the labelled documents.")
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", show_default=True)
@click.option("--known-k", is_flag=True, help="Take k from the answers, as the number of different labels.")
@field_options(Parameters)
def evaluate(
    files: tuple[Path, ...],
    case_id: str | None,
    form: str,
    known_k: bool,
    **given: Any,
) -> None:
    """Score a clustering against known answers.

    FILES, in any order, are the answers (labelled JSON Lines, or an .ans file with its .links) and the
    clustering (a job's JSON, or a clusters.out). Without a clustering, one is made.
    """
    from pydantic import ValidationError

    from webcluster.client import ApiError, ClientError
    from webcluster.engine.types import EngineError
    from webcluster.evaluation.material import read_material
    from webcluster.inputs.entries import InputError
    from webcluster_cli.evaluate_output import as_table, report_of

    fields = given_fields(given)
    if known_k and "k" in fields:
        raise click.UsageError("give either -k or --known-k")
    try:
        fields = Parameters(**fields).model_dump(exclude_unset=True)
        material = read_material(files, case_id)
        if material.clusterings and (fields or known_k):
            raise click.UsageError("a clustering was given, so the options for making one have no use")
        clusterings = material.clusterings or [
            _cluster(case, material, _fields_for(case, fields, known_k)) for case in material.cases
        ]
        report = report_of(material.cases, clusterings)
    except ValidationError as error:
        fault = error.errors()[0]
        raise Failure(Exit.BAD_INPUT, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except (InputError, MethodError, ApiError) as error:
        raise Failure(Exit.BAD_INPUT, str(error)) from None
    except (EngineError, ClientError) as error:
        raise Failure(Exit.JOB_FAILED, str(error)) from None
    click.echo(json.dumps(report, indent=2) if form == "json" else as_table(report))


def _fields_for(case: Case, fields: dict[str, Any], known_k: bool) -> dict[str, Any]:
    k = len(set(case.labels) - {None}) if known_k else None
    return {"query": case.query, "k": k or None, **fields}


def _cluster(case: Case, material: Material, fields: dict[str, Any]) -> Prediction:
    from webcluster import cluster
    from webcluster.evaluation.json_files import Prediction, read_job
    from webcluster.inputs.entries import InputError
    from webcluster_cli.cases import documents_of

    if material.links is not None:
        from webcluster_cli.local import local_client

        with local_client() as client:
            job = client.cluster(file=material.links, **fields)
        _show(job.notes)
        return read_job(job.model_dump())
    (documents,) = documents_of([case], material.folder)
    if documents and not any(document.title or document.text for document in documents):
        raise InputError(
            f"case {case.id} has no title, snippet, text or page, and its URLs are not fetched; "
            "cluster them with `webcluster run --format json` and give that job too"
        )
    clustering = cluster(documents, **fields)
    _show([f"case {case.id}: {note}" for note in clustering.notes])
    return Prediction(
        clustering.groups.tolist(), fields["query"], {c.id: c.label for c in clustering.clusters}
    )


def _show(notes: list[str]) -> None:
    for note in notes:
        click.echo(printable(f"note: {note}"), err=True)
