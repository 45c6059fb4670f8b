"""A GraphML file as a document: parsed, and written back."""

from itertools import chain

from fosr_cli.formats.graphml.parsed import ParsedGraphML
from fosr_cli.formats.graphml.writer import rewrite
from fosr_cli.formats.staging import Sink
from fosr_cli.tables.patch import Patch


class GraphML(ParsedGraphML):
    def write(self, patch: Patch, sink: Sink) -> None:
        sink.write(self.text.encode(chain([self.lead], rewrite(self, patch)), "xmlcharrefreplace"))
