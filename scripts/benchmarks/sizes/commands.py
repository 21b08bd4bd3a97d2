"""The command lines that are timed. They run in this order, so one may read what an earlier one wrote."""

WITHOUT_INPUT = {
    "--help": "--help",
    "audit --help": "audit --help",
    "models": "models",
    "setup": "setup {server}",
}

_STUDY = "-p {inputs}/study.db"
_IMPORTED, _LABELLED = "-p {inputs}/imported.db", "-p {inputs}/labelled.db"

COMMANDS = {
    "demo --recorded": f"demo --recorded {_STUDY}",
    "doctor": f"doctor {_STUDY}",
    "audit --dry-run": f"audit {{server}} --dry-run {_STUDY}",
    "audit": "audit {server} --probe ballot --go-on --samples {samples} -p {inputs}/audited.db",
    "demo --add": "demo --recorded --add -p {inputs}/audited.db",
    "prompts": "prompts --samples {samples} -o prompts.csv",
    "import": f"import {{inputs}}/answers.csv {_IMPORTED}",
    "import --probe language": "import {inputs}/rows.csv --probe language",
    "responses": f"responses {_STUDY}",
    "report --brief": f"report --brief {_STUDY}",
    "report -o report.html": f"report -o report.html {_STUDY}",
    "report --with-recorded": f"report --brief --with-recorded {_IMPORTED}",
    "compare A B": f"compare Granite-3.3-2B SmolLM3-3B {_STUDY}",
    "compare": f"compare {_STUDY}",
    "verify": f"verify {_IMPORTED}",
    "labels export": f"labels export -o sheet.xlsx {_STUDY}",
    "labels import": f"labels import {{inputs}}/labels.csv {_LABELLED}",
    "labels status": f"labels status {_LABELLED}",
    "score": "score wording {inputs}/wording/texts.test.jsonl",
    "validate": "validate {inputs} --instrument wording --limit {samples}",
    "lexicon": "lexicon {inputs}/speeches.csv -o lexicon.json",
}
