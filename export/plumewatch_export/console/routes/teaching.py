"""Painting, learning and sending, for one camera."""

from dataclasses import asdict
from typing import Annotated

from aiohttp import web
from pydantic import Field

from plumewatch.errors import BadInput
from plumewatch.validation import Checked
from plumewatch_export.console import views
from plumewatch_export.console.hub import Hub
from plumewatch_export.console.lessons import Lesson, lessons_of
from plumewatch_export.console.places import Place
from plumewatch_export.console.routes.common import CAMERA, HUB, NUMBER, download, place_of
from plumewatch_export.console.teacher import Attempt, Teacher
from plumewatch_export.console.views import Json
from plumewatch_export.releases.progress import progress_of

TEACHER = web.AppKey("teacher", Teacher)

routes = web.RouteTableDef()


class _Painting(Checked):
    rows: list[Annotated[str, Field(pattern="^[.sfc]{1,128}$")]] = Field(max_length=128)


@routes.get(f"{CAMERA}/teaching")
async def show(request: web.Request) -> web.Response:
    hub, teacher, place = request.app[HUB], request.app[TEACHER], place_of(request)
    attempt = teacher.attempts.get(place)
    return web.json_response(
        {
            "lessons": [_lesson(hub, lesson) for lesson in lessons_of(hub, place)],
            "unmarked": hub.history.count("unmarked", place),
            "obstacle": teacher.obstacle(place),
            "attempt": attempt and {**_attempt(hub, place, attempt), "stale": teacher.is_stale(place)},
        }
    )


@routes.post(f"{CAMERA}/paint/{NUMBER}")
async def paint(request: web.Request) -> web.Response:
    hub, rows = request.app[HUB], _Painting.model_validate_json(await request.read()).rows
    if len(set(map(len, rows))) > 1:
        raise BadInput("rows: they differ in length")
    painted = rows if "".join(rows).strip(".") else None
    if not hub.gallery.paint(place_of(request), int(request.match_info["number"]), painted):
        raise web.HTTPNotFound(text="that frame is no longer kept")
    hub.changed()
    return web.json_response({})


@routes.post(f"{CAMERA}/learn")
async def learn(request: web.Request) -> web.Response:
    request.app[TEACHER].learn(place_of(request))
    return web.json_response({})


@routes.post(f"{CAMERA}/send")
async def send(request: web.Request) -> web.Response:
    request.app[TEACHER].send(place_of(request))
    return web.json_response({})


@routes.post(f"{CAMERA}/withdraw")
async def withdraw(request: web.Request) -> web.Response:
    await request.app[TEACHER].withdraw(place_of(request))
    return web.json_response({})


@routes.get(f"{CAMERA}/adaptation")
async def adaptation(request: web.Request) -> web.StreamResponse:
    place = place_of(request)
    overlay = request.app[TEACHER].overlay(place)
    return await download(request, f"{place.node}.{place.camera}.pwm", "application/octet-stream", [overlay])


def _lesson(hub: Hub, lesson: Lesson) -> Json:
    return {
        "alarm": lesson.alarm and {**views.summary(hub, lesson.alarm), "box": lesson.alarm.first.box},
        "usable": lesson.usable,
        "frames": [asdict(picture) for picture in lesson.pictures],
    }


def _attempt(hub: Hub, place: Place, attempt: Attempt) -> Json:
    view: Json = {"activity": attempt.activity, "error": attempt.error, "result": None, "progress": None}
    if result := attempt.result:
        comparisons = [
            {
                **_lesson(hub, lesson),
                "before": len(comparison.before),
                "after": len(comparison.after),
                "sightings": [
                    {
                        "t": seen.t,
                        "kind": seen.kind,
                        "box": seen.box,
                        "before": seen.before,
                        "after": seen.after,
                    }
                    for seen in comparison.sightings
                ],
            }
            for lesson, comparison in zip(attempt.lessons, result.comparisons, strict=True)
        ]
        checks = [{"what": check.what, "found": check.found, "kept": check.kept} for check in result.checks]
        size = len(result.overlay)
        view["result"] = {"size": size, "notes": result.notes, "checks": checks, "comparisons": comparisons}
    if attempt.delivery and (node := hub.board.nodes.get(place.node)):
        view["progress"] = asdict(progress_of(attempt.delivery, node.models, bool(node.online)))
    return view
