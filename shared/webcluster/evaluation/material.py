"""Sorts the files given to an evaluation by what they hold, and pairs answers with clusterings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from w3lib.encoding import html_to_unicode

from webcluster.evaluation.json_files import Case, Prediction, read_cases, read_job, read_objects
from webcluster.evaluation.report_files import read_answers, read_cluster_numbers, values_of, whole_number
from webcluster.inputs.entries import Entry, InputError
from webcluster.inputs.files import read_listing

_BY_SUFFIX = {".links": "links", ".ans": "answers", ".out": "clusters"}


@dataclass
class Material:
    cases: list[Case] = field(default_factory=list)
    clusterings: list[Prediction] = field(default_factory=list)  # one for each case, or none
    links: bytes | None = None  # a file of URLs, where the answers came with one
    folder: Path = field(default_factory=Path)  # of the labelled documents


def read_material(paths: Sequence[Path], case_id: str | None = None) -> Material:
    """Raises InputError with the file's name. `case_id` picks one case by its id or query."""
    material = Material()
    files: dict[str, tuple[Path, bytes]] = {}
    for path in paths:
        with _named(path):
            data = path.read_bytes()
            role = _role_of(path, text := _text_of(data))
            if role in files:
                raise InputError(f"it holds {role}, as {files[role][0]} does; give one file of each kind")
            files[role] = path, data
            if role == "labelled documents":
                material.cases, material.folder = read_cases(read_objects(text)), path.parent
            elif role == "clusters":
                material.clusterings = _clusterings(text)
    if "labelled documents" not in files:
        _add_report_case(material, files)
    elif extra := files.get("answers") or files.get("links"):
        raise InputError(f"{extra[0]}: labelled documents hold their own links and answers; leave it out")
    return _paired(material, case_id)


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _text_of(data: bytes) -> str:
    text: str = html_to_unicode(None, data)[1]
    return text


def _is_json(text: str) -> bool:
    return any(value[0] in "{[" for _, value in values_of(text[:1000])[:1])


def _role_of(path: Path, text: str) -> str:
    # An editor may have added its own ending, as in jaguar.ans.txt.
    for suffix in reversed(path.suffixes[-2:]):
        if role := _BY_SUFFIX.get(suffix.lower()):
            return role
    if not text.strip():
        raise InputError("the file is empty")
    if path.suffix.lower() in (".json", ".jsonl") or _is_json(text):
        return (
            "clusters" if any("clusters" in item for _, item in read_objects(text)) else "labelled documents"
        )
    numbers = [whole_number(value) is not None for _, value in values_of(text)]
    return "clusters" if all(numbers) else "answers" if numbers[0] else "links"


def _clusterings(text: str) -> list[Prediction]:
    if _is_json(text):
        return [read_job(item) for _, item in read_objects(text)]
    return [Prediction(read_cluster_numbers(text))]


def _add_report_case(material: Material, files: dict[str, tuple[Path, bytes]]) -> None:
    """The one case of an .ans file and its .links, either of which is also looked for beside the other."""
    for given, wanted, suffix in (("links", "answers", ".ans"), ("answers", "links", ".links")):
        if (
            given in files
            and wanted not in files
            and (beside := files[given][0].with_suffix(suffix)).is_file()
        ):
            with _named(beside):
                files[wanted] = beside, beside.read_bytes()
    if "answers" not in files:
        raise InputError("no file holds answers; give one named *.ans, or labelled JSON Lines")
    if "links" in files:
        path, material.links = files["links"]
        with _named(path):
            entries = read_listing(material.links).entries
    elif material.clusterings:
        entries = [Entry() for _ in material.clusterings[0].groups]
    else:
        raise InputError("there is nothing to score; add the .links file, a job's JSON or a clusters.out")
    path, data = files["answers"]
    with _named(path):
        material.cases = [Case(path.stem, None, entries, read_answers(_text_of(data), len(entries)))]


def _paired(material: Material, case_id: str | None) -> Material:
    cases, clusterings = material.cases, material.clusterings
    if case_id is None and len(clusterings) == 1 < len(cases):
        case_id = clusterings[0].query
    if case_id is not None:
        chosen = [n for n, case in enumerate(cases) if case.id == case_id] or [
            n for n, case in enumerate(cases) if (case.query or "").casefold() == case_id.casefold()
        ]
        if not chosen:
            raise InputError(f"no case has the id or query {case_id!r}; name one with --case")
        if len(clusterings) == len(cases):
            clusterings = [clusterings[n] for n in chosen]
        cases = [cases[n] for n in chosen]
    if clusterings and len(clusterings) != len(cases):
        raise InputError(
            f"the cases ({len(cases):,}) and the clusterings ({len(clusterings):,}) differ in number; "
            "give one clustering for each case, in order, or name one case with --case"
        )
    for case, found in zip(cases, clusterings, strict=False):
        if len(found.groups) != len(case.labels):
            raise InputError(
                f"case {case.id} has {len(case.labels):,} documents but its clustering has "
                f"{len(found.groups):,}; both must list the same documents in the same order"
            )
    return replace(material, cases=cases, clusterings=clusterings)
