from dataclasses import replace

import cv2
import numpy as np
import pytest

from plumewatch import Detector, Options, load_model
from plumewatch.bundle import Bundle
from plumewatch.detection.stages import quantised
from plumewatch.errors import BadInput
from plumewatch.node.ring import Ring
from plumewatch.synthetic.drill import Drill
from plumewatch.synthetic.scenery import SyntheticScene
from plumewatch.updates.examination import examine
from plumewatch_export.adaptation import Footage, LosesFires, Mark, adapt, fitting, guard
from plumewatch_export.adaptation.comparison import alarms
from plumewatch_export.adaptation.lessons import survey
from plumewatch_export.adaptation.looks import looks
from plumewatch_export.demo.billboard import PLACE, ROOT, Billboard, filmed, usual_margin

MODEL = load_model()
HEAD = ("near", "fire")
TARGET = {"node": "barn", "camera": "door"}


def fire_alarms(model, shots):
    return [event for event in alarms(model, shots, Options()) if event.kind == "fire"]


def with_threshold_raised(logits):
    rule = MODEL.reviewers[HEAD].rule
    reviewer = replace(MODEL.reviewers[HEAD], rule=replace(rule, threshold=rule.threshold + float(logits)))
    return replace(MODEL, reviewers={**MODEL.reviewers, HEAD: reviewer})


@pytest.fixture(scope="module")
def taught():
    """From what a node keeps of one alarm."""
    scene, ring, detector = Billboard(lit_at=600, size=(640, 480)), Ring(), Detector(MODEL)
    for t, frame in filmed(scene, 0, 590, 60) + filmed(scene, 590, 615):
        ring.add(frame, t)
        if events := [event for event in detector.update(frame, t) if event.kind == "fire"]:
            break
    lead_up = [
        (then - t, cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))
        for then, jpeg in ring.lead_up(frame, t)
    ]
    return adapt(MODEL, [Footage("alarm", lead_up, [Mark("fire", boxes=[events[0].box])])], **TARGET)


@pytest.fixture(scope="module")
def later():
    return filmed(Billboard(lit_at=5005, size=(640, 480)), 5000, 5030)


def test_one_lead_up_removes_the_false_alarm_from_later_footage(taught, later):
    assert fire_alarms(MODEL, later)
    assert not fire_alarms(MODEL.adapted(taught.overlay), later)


def test_flame_in_front_of_the_taught_thing_is_still_found(taught, later):
    shots = [(t, Drill("fire", ROOT).draw(frame, t) if t >= 5015 else frame) for t, frame in later]
    assert fire_alarms(MODEL.adapted(taught.overlay), shots)[0].t >= 5015


def test_same_thing_elsewhere_alarms_exactly_as_before(taught, later):
    mirrored = [(t, cv2.flip(frame, 1)) for t, frame in later]
    before, after = (fire_alarms(model, mirrored) for model in (MODEL, MODEL.adapted(taught.overlay)))
    assert before
    assert [(event.t, event.history) for event in after] == [(event.t, event.history) for event in before]


def test_overlay_is_small_names_its_target_and_passes_a_nodes_examination(taught):
    assert len(taught.overlay) < 100_000
    assert Bundle.from_bytes(taught.overlay).manifest.items() >= (TARGET | {"base": MODEL.digest}).items()
    examine(MODEL.adapted(taught.overlay))


def test_result_shows_its_checks_and_the_scores_before_and_after(taught):
    synthetic = next(check for check in taught.checks if check.what.startswith("synthetic near fire"))
    assert synthetic.kept == synthetic.found > 0
    seen = [each for each in taught.comparisons[0].sightings if each.kind == "fire" and each.before > 0.5]
    assert seen
    assert all(each.box.gap(PLACE) == 0 and each.after < each.before for each in seen)


def test_next_overlay_replaces_the_last(taught):
    blank = Bundle({"purpose": "adaptation", "format": 1, "base": MODEL.digest}).to_bytes()
    assert not any(each.site for each in MODEL.adapted(taught.overlay).adapted(blank).reviewers.values())


@pytest.fixture
def overzealous(monkeypatch, taught):
    """The fit gives stages that take everything for the false alarm."""
    stages = MODEL.adapted(taught.overlay).reviewers[HEAD].site.stages
    rule = stages.verifier.rule
    labels = np.append(np.full(len(rule.labels) - 1, -1), 1)
    verifier = replace(stages.verifier, rule=rule._replace(weights=rule.weights * 0, bias=-9, labels=labels))
    blind = replace(stages, screen=stages.screen._replace(u=stages.screen.u * 0, b=-9), verifier=verifier)
    monkeypatch.setattr("plumewatch_export.adaptation.teaching.fit_stages", lambda *_: blind)
    monkeypatch.setattr(guard, "_SYNTHETIC_LOOKS", 0)


def test_lesson_that_would_lose_the_bundles_real_fires_is_refused(overzealous):
    shots = filmed(Billboard(), 0, 12)
    seen = [look for look in looks(MODEL, shots, Options()) if look.head == HEAD and look.regions()]
    alike = [look.example(look.regions()[0]) for look in seen]
    arrays = MODEL.bundle.arrays | quantised(
        "near.fire.kept.logits", MODEL.reviewers[HEAD].rule.threshold + 1.5
    )
    arrays["near.fire.kept.matrices"] = alike[-1].matrix[None]
    arrays["near.fire.kept.descriptors"] = alike[-1].descriptor[None]
    model = replace(MODEL, bundle=replace(MODEL.bundle, arrays=arrays))
    with pytest.raises(LosesFires, match="real near fire in the bundle"):
        adapt(model, [Footage("clip", shots, [Mark("fire")])], **TARGET)


def test_lesson_that_would_lose_synthetic_fires_at_the_place_is_refused(overzealous):
    """For a model to which every flame is faint."""
    shots = filmed(Billboard(brightness=2), 0, 10)
    with pytest.raises(LosesFires, match="synthetic near fire at the taught place"):
        model = with_threshold_raised(usual_margin(MODEL, shots) - 2.5)
        adapt(model, [Footage("clip", shots, [Mark("fire")])], **TARGET)


def test_plain_fire_marked_false_teaches_nothing():
    shots = filmed(SyntheticScene(fire_at=2, size=(320, 240)), 0, 10)
    model = with_threshold_raised(usual_margin(MODEL, shots) - 8)
    with pytest.raises(BadInput, match=r"clip: .*too strong.*ignore polygon"):
        adapt(model, [Footage("clip", shots, [Mark("fire")])], **TARGET)


@pytest.mark.parametrize("margin", [-0.5, -1.8])
def test_missed_fire_is_found_in_later_footage_and_the_empty_scene_stays_quiet(margin):
    shots, later = filmed(Billboard(), 0, 15), filmed(Billboard(lit_at=103), 100, 130)
    model = with_threshold_raised(usual_margin(MODEL, shots) - margin)
    assert not fire_alarms(model, later[:30])
    mark = Mark("fire", real=True, boxes=[PLACE], t=8)
    adapted = model.adapted(adapt(model, [Footage("clip", shots, [mark])], **TARGET).overlay)
    assert fire_alarms(adapted, later), "is Reviewer.faint_regions among the regions that Watch follows?"
    assert not fire_alarms(adapted, filmed(Billboard(lit_at=99), 0, 35))


@pytest.mark.parametrize(
    ("mark", "cause"),
    [(Mark(), "nothing to remove"), (Mark("fire", True, [PLACE], 2), "only training can teach it")],
)
def test_mark_on_nothing_says_so(mark, cause):
    with pytest.raises(BadInput, match=cause):
        model = with_threshold_raised(4)
        adapt(
            model,
            [Footage("clip", filmed(Billboard(lit_at=99), 0, 3), [replace(mark, kind="fire")])],
            **TARGET,
        )


def test_unlabelled_footage_with_a_fire_at_the_place_is_not_taken_for_more_false_alarms():
    def presumed(scene):
        footage = [Footage("false", filmed(Billboard(), 0, 6), [Mark("fire", boxes=[PLACE])])]
        lesson = survey(MODEL, [*footage, Footage("other", filmed(scene, 0, 8))], Options()).lessons[HEAD]
        assert lesson.everyday
        return fitting.presumed_false(lesson, fitting.place([PLACE], fitting.FALSE_REACH))

    assert presumed(Billboard(lit_at=6))
    assert not presumed(Billboard(brightness=2))
