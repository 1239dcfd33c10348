"""From files and frames to typed tables, under the user's own ids."""

from hsrec_geo.io.events import EventTable, read_events
from hsrec_geo.io.report import DropReport
from hsrec_geo.io.schema import Schema
from hsrec_geo.io.sources import Source
