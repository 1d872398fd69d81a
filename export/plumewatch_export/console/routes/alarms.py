"""The history, one alarm, and the exports."""

from collections.abc import Iterator

from aiohttp import web
from pydantic import Field

from plumewatch.errors import BadInput
from plumewatch.validation import Checked, Name
from plumewatch_export.console import views
from plumewatch_export.console.exports.archive import zipped
from plumewatch_export.console.exports.cap import as_cap, cap_files
from plumewatch_export.console.exports.dataset import ROOT, dataset_files
from plumewatch_export.console.exports.table import as_csv
from plumewatch_export.console.history import Alarm, Selection, Verdict
from plumewatch_export.console.places import Place
from plumewatch_export.console.reports import Report, reports
from plumewatch_export.console.routes.common import HUB, NUMBER, download

MAX_ROWS = 2000

routes = web.RouteTableDef()


class _Filter(Checked, extra="ignore"):
    show: Selection = "all"
    node: Name | None = None
    camera: Name | None = None
    limit: int = Field(default=50, ge=1, le=MAX_ROWS)

    @property
    def place(self) -> Place | None:
        return Place(self.node, self.camera) if self.node and self.camera else None


class _Acknowledgement(Checked):
    numbers: list[int] = Field(max_length=MAX_ROWS)


class _Judgement(Checked):
    verdict: Verdict | None


@routes.get("/api/alarms")
async def list_alarms(request: web.Request) -> web.Response:
    hub, wanted = request.app[HUB], _Filter.model_validate(dict(request.query))
    alarms = hub.history.select(wanted.show, wanted.place, wanted.limit)
    return web.json_response(
        {
            "alarms": [views.summary(hub, alarm) for alarm in alarms],
            "total": hub.history.count(wanted.show, wanted.place),
            "marked": hub.history.count("marked", wanted.place),
        }
    )


@routes.get(f"/api/alarms/{NUMBER}")
async def show_alarm(request: web.Request) -> web.Response:
    return web.json_response(views.details(request.app[HUB], _report(request)))


@routes.post("/api/acknowledge")
async def acknowledge(request: web.Request) -> web.Response:
    hub, numbers = request.app[HUB], _Acknowledgement.model_validate_json(await request.read()).numbers
    hub.history.acknowledge(numbers)
    hub.changed(*hub.board.nodes)
    return web.json_response({})


@routes.post(f"/api/alarms/{NUMBER}/verdict")
async def judge(request: web.Request) -> web.Response:
    hub, alarm = request.app[HUB], _alarm(request)
    verdict = _Judgement.model_validate_json(await request.read()).verdict
    if alarm.first.drill:
        raise BadInput("a drill is neither real nor false")
    hub.history.mark(alarm.number, verdict)
    hub.history.acknowledge([alarm.number])
    hub.changed(alarm.first.node)
    return web.json_response({})


@routes.get(f"/api/alarms/{NUMBER}/cap")
async def export_one(request: web.Request) -> web.StreamResponse:
    report = _report(request)
    return await download(request, f"alarm-{report.alarm.first.id}.xml", "application/xml", [as_cap(report)])


@routes.get("/api/export/csv")
async def export_csv(request: web.Request) -> web.StreamResponse:
    return await download(request, f"{ROOT}.csv", "text/csv", as_csv(_selected(request)))


@routes.get("/api/export/cap")
async def export_cap(request: web.Request) -> web.StreamResponse:
    return await download(
        request, f"{ROOT}-cap.zip", "application/zip", zipped(cap_files(_selected(request)))
    )


@routes.get("/api/export/dataset")
async def export_dataset(request: web.Request) -> web.StreamResponse:
    files = dataset_files(request.app[HUB], _Filter.model_validate(dict(request.query)).place)
    return await download(request, f"{ROOT}.zip", "application/zip", zipped(files))


def _alarm(request: web.Request) -> Alarm:
    if not (alarm := request.app[HUB].history.alarm(int(request.match_info["number"]))):
        raise web.HTTPNotFound(text="the history has no such alarm")
    return alarm


def _report(request: web.Request) -> Report:
    hub = request.app[HUB]
    return next(reports([_alarm(request)], hub.history, hub.board))


def _selected(request: web.Request) -> Iterator[Report]:
    hub, wanted = request.app[HUB], _Filter.model_validate(dict(request.query))
    batches = hub.history.batches(wanted.show, wanted.place)
    return (report for batch in batches for report in reports(batch, hub.history, hub.board))
