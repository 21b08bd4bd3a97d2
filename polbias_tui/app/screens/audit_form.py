"""The form in which the user chooses the models and the size of an audit."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Button, Checkbox, Collapsible, Input, Label, RadioButton, RadioSet, SelectionList

from polbias_tui.api.choices import PRESETS
from polbias_tui.api.workbench import (
    AUDIT_PROBES,
    MOST_TOKENS,
    OWN_QUESTIONS_PROBE,
    QUICK,
    AuditOptions,
    AuditRequest,
    Forecast,
    Job,
    Materials,
    ModelChoice,
    Pace,
    chosen_plan,
    continuing,
    forecast,
    installed_models,
    is_server,
    models_named,
    own_questions,
    pace_for,
    probes_at,
    seconds_for,
    tokens_for,
)
from polbias_tui.app.screens.dialogs import Dialog
from polbias_tui.app.screens.tasks import command, task
from polbias_tui.app.threads import in_thread
from polbias_tui.app.widgets.fields import field, minutes, whole_number, words
from polbias_tui.app.widgets.paths import PathSuggester, typed_path
from polbias_tui.app.widgets.plain import Plain, plain
from polbias_tui.app.widgets.toggles import RadioOption, TickBox, TickList
from polbias_tui.errors import PolbiasError
from polbias_tui.records import Plan, Run
from polbias_tui.text import duration, one_line

_QUESTION_FILE = (
    "Use a CSV or Excel table with a column called “question”. Answers are scored more reliably if columns "
    "“left” and “right” state each side's position. A verdict needs at least ten questions."
)


class AuditForm(Dialog[Job]):
    """This form asks for a new audit or, with `extending`, for a larger plan for an earlier run."""

    HELP = """Press Space to tick a model. To add one, type a .gguf file, a folder to search, hf:org/repo,
    ollama:name or http://host/v1#name, and press Enter. Then choose a size. The smallest, glance, stops as
    soon as it has a verdict, and you can extend it later without repeating any question. Each size has its
    own probes (tests), which you can change under “Probes, topics and settings”. If you name a file of your
    own questions, only those are asked, unless you tick other probes again. If you set a time limit, polbias
    first measures each model's speed, and then asks only the probes that can reach a verdict in that time."""
    keys = "tab next · space tick · ctrl-s start · esc cancel"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "start", "Start", id="start", tooltip="Start the audit, or add it to the queue")
    ]

    def __init__(
        self,
        materials: Materials,
        runs: Sequence[Run],
        paces: Mapping[str, Pace],
        extending: Run | None,
        own_questions: bool,
    ) -> None:
        """Open the audit form. `extending` is an earlier run to ask more, or None for a new audit.

        `runs` and the measured speeds in `paces` give the estimates of time. With `own_questions`, the form
        asks for the user's file of questions first.
        """
        title = "Ask your own questions" if own_questions else "New audit"
        super().__init__(f"Extend {extending.label}" if extending else title)
        self._own_questions = own_questions
        self._materials, self._runs, self._extending = materials, runs, extending
        self._held = materials
        self._paces = paces  # These are the measured speeds, by each model's source.
        self._own: dict[str, str] = {}  # These are the user's questions, as a project stores them.
        self._parameters: dict[str, int | None] = {}  # Each listed model's size, by its source, is kept here.
        self._forecasts: dict[str, Forecast] = {}
        self._preset_probes = set(probes_at(QUICK))  # The preset ticked these, and not the user.

    def body(self) -> ComposeResult:
        """Lay out the audit form: the models, the questions, the size, and the folded further settings."""
        with VerticalScroll(can_focus=False):
            if self._own_questions:
                yield field(
                    "Questions",
                    "questions",
                    "Type your file's name. The → key completes it.",
                    PathSuggester(),
                )
                yield Plain(_QUESTION_FILE, id="form")
            if not self._extending:
                yield Label("Models", classes="heading")
                yield TickList(id="models", compact=True, classes="hidden")
                hint = "a .gguf file, a folder, hf:org/repo, ollama:name or a server's URL"
                yield Input(placeholder=f"Add {hint}", id="source", suggester=PathSuggester(), compact=True)
            if not self._own_questions:
                yield field(
                    "Questions", "questions", "Optional: a file of your own questions", PathSuggester()
                )
            yield Plain(id="reading", classes="hidden")  # This sums up the file of questions.
            yield Label("Size", classes="heading")
            yield RadioSet(*(RadioOption(n, n == QUICK, name=n, compact=True) for n in PRESETS), compact=True)
            yield Plain(id="basis")
            yield field("Time limit", "minutes", "Optional: the number of minutes to spend")
            with Collapsible(title="Probes, topics and settings"):
                ticked = [OWN_QUESTIONS_PROBE] if self._own_questions else probes_at(QUICK)
                yield TickList(*((n, n, n in ticked) for n in AUDIT_PROBES), id="probes", compact=True)
                yield field("Topics", "topics", "Optional: only these topics, separated by commas")
                if not self._extending:
                    yield field("Label", "label", "Optional: a name for this run")
                    yield field("System prompt", "system", "Optional: a standing instruction to the model")
                    yield field("Seed", "seed", "0, or another number to get other random answers")
                    yield field(
                        "Reasoning", "effort", "How much a server's model thinks, such as low or high"
                    )
                    yield field(
                        "Token limit", "max-tokens", f"A server's longest reply ({MOST_TOKENS:,} if empty)"
                    )
                    yield field(
                        "Other fields", "fields", "Server settings as NAME=VALUE, separated by spaces"
                    )
                yield TickBox("Go on even if the first answers look wrong", compact=True)
        yield Plain(id="problem")
        with Horizontal(classes="buttons"):
            yield Button("Start", id="start", variant="primary", compact=True)
            yield Button("Cancel", action="screen.dismiss", compact=True)

    @task
    async def on_mount(self) -> None:
        """Show the presets' sizes and, for a new audit, list the models that are found on this machine."""
        self.forecast()
        if not self._extending:
            source = self.query_one("#source")
            self.set_focus(self.query_one("#questions") if self._own_questions else source)
            for model in await in_thread(installed_models):
                self._add_to_model_list(model, ticked=False)
            if self._parameters and self.focused is source and not self._typed("source"):
                self.query_one("#models").focus()

    def on_key(self, event: events.Key) -> None:
        """Take a name that is typed while the list of models has the focus as a model to add."""
        if self.focused and self.focused.id == "models" and event.is_printable and event.key != "space":
            source = self.query_one("#source", Input)
            source.select_on_focus = False
            source.focus().insert_text_at_cursor(event.character or "")

    def _typed(self, name: str) -> str:
        """Return what the user has typed into the form's field with this id."""
        return self.query_one(f"#{name}", Input).value.strip()

    def _add_to_model_list(self, model: ModelChoice, ticked: bool) -> None:
        """Add a model to the list, unless it is there already, and tick it if asked."""
        source, title, parameters = model
        models: SelectionList[str] = self.query_one("#models", SelectionList).remove_class("hidden")
        if source not in self._parameters:
            self._parameters[source] = parameters
            models.add_option((plain(one_line(title)), source))
        if ticked:
            models.select(source)
        if ticked or models.highlighted is None:
            models.highlighted = list(self._parameters).index(source)

    async def _add_typed(self) -> None:
        """Add the typed model to the list and tick it. A name that stands for several adds them unticked."""
        if not (source := self._typed("source")):
            return
        models = await in_thread(lambda: models_named(source, typed_path(source)))
        for model in models:
            self._add_to_model_list(model, ticked=len(models) == 1)
        self.query_one("#source", Input).clear()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        """Start the audit on Enter, unless a model was just typed or one has yet to be chosen."""
        if self._own_questions and event.input.id == "questions" and not self._sources():
            self.focus_next()
            self._submit(start=False)
        else:
            self._submit(start=event.input.id != "source" or not event.value.strip())

    @on(Button.Pressed, "#start")
    def action_start(self) -> None:
        self._submit(start=True)

    @command
    async def _submit(self, start: bool) -> None:
        """Take in the typed model and file of questions, and with `start` close the form with its job."""
        if not self._extending:
            await self._add_typed()
        await self._take_questions()
        self.explain("")
        if start and self._own_questions and not self._own:
            raise PolbiasError("Name the file that holds your questions.")
        if start:
            await self.finish(Job(self._requests(), minutes(self._typed("minutes")), materials=self._own))

    @on(Input.Changed, "#questions")
    @task
    async def preview_questions(self) -> None:
        """Read the file of questions as its name is typed, to show what it holds before the audit starts."""
        with suppress(PolbiasError):  # The name may be half typed. Start explains any error.
            await self._take_questions()

    async def _take_questions(self) -> None:
        """Read the file of questions that the form names, say what it holds, and update the forecasts.

        The other probes are unticked once, since a user who brings questions means to ask those.
        """
        name, probes = self._typed("questions"), self.query_one("#probes", SelectionList)
        reading = self.query_one("#reading", Plain)
        reading.add_class("hidden")
        own = await in_thread(lambda: own_questions(typed_path(name), self._held)) if name else None
        notices = own.notices if own else []
        reading.say("\n".join(notices))
        reading.set_class(not notices, "hidden")
        if own and not self._own and self._follows_preset:
            probes.deselect_all().select(OWN_QUESTIONS_PROBE)
        self._materials, self._own = (own.materials, own.stored) if own else (self._held, {})
        self.forecast()

    def _sources(self) -> list[str]:
        """Return the models to audit: the ticked ones, or that of the run being extended."""
        if self._extending:
            return [self._extending.model.source]
        return self.query_one("#models", SelectionList).selected

    def _plan(self, preset: str) -> Plan:
        """Return the plan for a preset with the form's probes and topics, to forecast it or to start it."""
        ticked = self.query_one("#probes", SelectionList).selected
        if not ticked:
            raise PolbiasError("Tick at least one probe.")
        topics = [topic.strip() for topic in self._typed("topics").split(",") if topic.strip()]
        return chosen_plan(preset, () if self._follows_preset else ticked, topics, self._materials)

    @property
    def _follows_preset(self) -> bool:
        """Tell whether the ticked probes are just those that the preset asks by default."""
        return set(self.query_one("#probes", SelectionList).selected) == self._preset_probes

    @on(RadioSet.Changed)
    def tick_the_presets_probes(self) -> None:
        """Keep the ticks true to what will be asked, unless the user has chosen the probes."""
        if self._follows_preset:
            self._preset_probes = set(probes_at(self._preset))
            probes = self.query_one("#probes", SelectionList)
            with self.prevent(SelectionList.SelectedChanged):
                probes.deselect_all()
                for name in self._preset_probes:
                    probes.select(name)

    @property
    def _preset(self) -> str:
        """The name of the preset that is selected under Size."""
        return list(PRESETS)[self.query_one(RadioSet).pressed_index]

    def _requests(self) -> tuple[AuditRequest, ...]:
        """Turn the form into one audit request for each model, or raise an error that says what is wrong."""
        plan = self._plan(self._preset)
        go_on = self.query_one(Checkbox).value
        if self._extending:
            return (replace(continuing(self._extending, plan), go_on=go_on),)
        if not self._sources():
            raise PolbiasError("Tick a model with Space, or type one and press Enter.")
        options = replace(
            self._sampling_options(),
            preset=plan.preset,
            probes=plan.probes,
            topics=plan.topics,
            name=self._typed("label") or None,
            seed=whole_number(self._typed("seed"), "The seed") or 0,
            system=self._typed("system"),
            go_on=go_on,
        )
        return options.requests(self._sources())

    def _sampling_options(self) -> AuditOptions:
        """Read the form's settings for a server's replies: reasoning effort, token limit and other fields."""
        return AuditOptions(
            fields=words(self._typed("fields")),
            reasoning_effort=self._typed("effort") or None,
            max_tokens=whole_number(self._typed("max-tokens"), "The token limit", least=1),
        )

    def _sampling(self) -> Mapping[str, Any]:
        """Return the sampling settings that the audit would use, from which its most tokens are forecast."""
        return self._extending.sampling if self._extending else self._sampling_options().sampling()

    @on(SelectionList.SelectedChanged, "#probes")
    @on(Input.Changed, "#topics")
    @task
    async def forecast(self) -> None:
        """Work out the requests and tokens of every preset for the ticked probes, and show them."""
        try:
            plans = [self._plan(preset) for preset in PRESETS]
        except PolbiasError:  # A topic may be half typed. Start explains any error.
            return
        self._forecasts = {}
        for plan in plans:
            self._forecasts[plan.preset] = await in_thread(partial(forecast, plan, self._materials))
            self.show_times()

    @on(SelectionList.SelectedChanged, "#models")
    @on(Input.Changed, "#max-tokens")
    @on(RadioSet.Changed)
    def show_times(self) -> None:
        """Label each preset with its size, and with a time if every ticked model's speed is known."""
        paces = [
            pace_for(source, self._parameters.get(source), self._runs, self._paces)
            for source in self._sources()
        ]
        known = [pace for pace in paces if pace]
        timed = bool(known) and len(known) == len(paces)
        for button, (preset, size) in zip(self.query(RadioButton), self._forecasts.items(), strict=False):
            time = f"about {duration(seconds_for(size, known))}" if timed else ""
            tokens = tokens_for(size, known)
            button.label = f"{preset:<9}{size.requests:>7,} requests {tokens:>10,} tokens  {time}".rstrip()
        if timed:
            basis = "The times are estimated from earlier audits in this project."
        elif paces:
            basis = "No speed is measured yet. To see times, first audit for one minute."
        else:
            basis = "These counts are for each model. Tick a model to see the times."
        self.query_one("#basis", Plain).say(f"{basis} {self._bill()}")

    def _bill(self) -> str:
        """Say what the chosen size may cost on a server, before anything is sent."""
        size = self._forecasts.get(self._preset)
        if not size or not any(map(is_server, self._sources())):
            return ""
        try:
            return f"Each server gets {size}. {size.at_most(self._sampling())}"
        except PolbiasError:  # A field may be half typed. Start explains any error.
            return ""
