"""Reading, editing and updating a stored result over HTTP, small and large."""

from benchmarks.speed.harness import (
    DEPLOYMENTS,
    Caller,
    Stopwatch,
    deployed,
    distinct_snippets,
    duration,
    heading,
    row,
)

_SIZES = (100, 10_000)
_ROUNDS = 5


def run(data):
    columns = {}
    for name in DEPLOYMENTS:
        with deployed(name) as service:
            for size in _SIZES:
                snippets = distinct_snippets(data, size + size // 10, seed=2)
                documents = [{"id": n, **snippet} for n, snippet in enumerate(snippets)]
                columns[f"{name}, {size:,}"] = _time_all(Caller(service), documents[:size], documents[size:])
    heading("Snippets, default features", *columns)
    for feature in next(iter(columns.values())):
        row(feature, *(times[feature] for times in columns.values()))


def _time_all(caller, documents, newcomers):
    timed, names = Stopwatch(), {}

    def measure(name, call, *arguments):
        names[name] = None
        with timed(name):
            return call(*arguments)

    job = measure("clustering (baseline)", caller.job, {"documents": documents})
    path, (first, second, *_) = f"/jobs/{job['id']}", job["clusters"]
    largest = f"{path}/clusters/{first['id']}"
    edits = {
        "rename": ("PATCH", largest, {"label": "Renamed"}),
        "move one document": ("POST", f"{largest}/documents", {"documents": second["documents"][:1]}),
        "merge the two largest clusters": ("POST", f"{largest}/merge", {"clusters": [second["id"]]}),
    }
    for _ in range(_ROUNDS):
        measure("get the job", caller.call, "GET", path)
        measure(
            "50 documents of a cluster",
            caller.call,
            "GET",
            f"{path}/documents?cluster={first['id']}&limit=50",
        )
        for name, request in edits.items():
            measure(name, caller.call, *request)
            measure(f"undo: {name}", caller.call, "POST", f"{path}/undo", {})
    today = {"documents": documents[len(newcomers) :] + newcomers}
    measure("update, nothing changed", caller.job, {}, f"{path}/update")
    measure("update, a tenth replaced", caller.job, today, f"{path}/update")
    measure("assign that tenth", caller.job, {"documents": newcomers}, f"{path}/assign")
    caller.forget()
    return {name: duration(timed[name]) for name in names}
