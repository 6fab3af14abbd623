def results_of(run):
    """What the model was told about each of its calls."""
    assert run.status == "succeeded", run
    return [text.strip() for text in run.script.requests[-1].tool_results]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
