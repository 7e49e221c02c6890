"""Routes and arrivals, as tables and as GPX."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from html import escape

from firmware.exporting.folder import Folder
from firmware.exporting.sheets import Row, position_cells, rounded, table_if_any, time_cells, yes_or_no
from firmware.frames.arrivals import Arrival
from firmware.frames.route import Route

ROUTE_COLUMNS = (
    *("route", "start", "end", "time_trusted", "frames", "length_m", "green_view", "sky_share"),
    *("unknown_share", "weighting", "green_classes", "sky_classes", "rig_classes", "hfov_deg", "pitch_deg"),
    "revision",
)
POINT_COLUMNS = (
    *("route", "frame_id", "time", "local_time", "time_trusted", "lat", "lon"),
    *("green_view", "sky_share", "unknown_share", "weight_m"),
)
ARRIVAL_COLUMNS = (
    *("place", "frame_id", "time", "local_time"),
    *("lat", "lon", "stay_s", "frames", "time_trusted"),
)

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_journeys(found: list[Route], arrived: list[Arrival], revision: str, folder: Folder) -> None:
    numbered = list(enumerate(found, 1))
    table_if_any(folder, "routes", ROUTE_COLUMNS, ([n, *_route_row(each), revision] for n, each in numbered))
    table_if_any(
        folder, "route_points", POINT_COLUMNS, (row for each in numbered for row in _point_rows(*each))
    )
    table_if_any(folder, "arrivals", ARRIVAL_COLUMNS, map(_arrival_row, arrived))
    if any(each.position for each in arrived) or any(each.ends for each in found):
        with folder.text("routes.gpx") as file:
            file.writelines(f"{line}\n" for line in _gpx(found, arrived))


def _route_row(route: Route) -> Row:
    return [
        *(time.isoformat(timespec="milliseconds") for time in (route.start, route.end)),
        yes_or_no(not route.is_time_doubtful),
        len(route.weights_m),
        rounded(route.length_m, 1),
        *(rounded(share, 4) for share in (route.green_view, route.sky_share, route.unknown_share)),
        route.weighting,
        *map("; ".join, route.roles),
        rounded(route.hfov_deg, 2),
        rounded(route.pitch_deg, 2),
    ]


def _point_rows(number: int, route: Route) -> Iterator[Row]:
    for point, weight_m in zip(route.points, route.weights_m, strict=True):
        yield [
            number,
            point.key,
            *time_cells(point.time),
            yes_or_no(not route.is_time_doubtful),
            *position_cells(point.position),
            rounded(point.green_view, 4),
            rounded(point.sky_share, 4),
            rounded(point.unknown_share, 4),
            None if route.length_m is None else round(weight_m, 2),
        ]


def _arrival_row(arrival: Arrival) -> Row:
    return [
        arrival.place,
        arrival.key,
        *time_cells(arrival.time),
        *position_cells(arrival.position),
        round((arrival.left - arrival.time).total_seconds(), 1) if arrival.left and arrival.time else None,
        arrival.frames,
        yes_or_no(not arrival.is_time_doubtful),
    ]


def _gpx(found: list[Route], arrived: list[Arrival]) -> Iterator[str]:
    """GPX has no way to mark a time as doubtful or local, so such times are left out."""
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<gpx version="1.1" creator="Lookback" xmlns="http://www.topografix.com/GPX/1/1">'
    for each in arrived:
        if each.position:
            name = f"<name>{escape(_NOT_XML.sub('', each.place))}</name>"
            yield _point("wpt", each.position, None if each.is_time_doubtful else each.time, name)
    for number, route in enumerate(found, 1):
        if route.ends:
            yield f"<trk><name>Route {number}</name><trkseg>"
            for point in route.points:
                if point.position:
                    yield _point("trkpt", point.position, None if route.is_time_doubtful else point.time)
            yield "</trkseg></trk>"
    yield "</gpx>"


def _point(tag: str, position: tuple[float, float], time: datetime | None, inner: str = "") -> str:
    if time and time.tzinfo:
        utc = time.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="milliseconds")
        inner = f"<time>{utc}Z</time>{inner}"
    return f'<{tag} lat="{position[0]:.7f}" lon="{position[1]:.7f}">{inner}</{tag}>'
