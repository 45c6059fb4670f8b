"""GraphML, from any producer."""

import re

from fosr_cli.formats.format import Format
from fosr_cli.formats.graphml.create import check, create
from fosr_cli.formats.graphml.document import GraphML
from fosr_cli.formats.source import Source


def _recognises(source: Source) -> bool:
    # Not any `<`: an edge list may have ids such as <http://example.org/a>.
    return not source.is_folder and bool(
        re.match(r"<(\?xml|!--|!DOCTYPE|([\w.-]+:)?(graphml|gexf|html)\b)", source.head)
    )


FORMAT = Format(
    "graphml", (".graphml", ".graphmlz", ".xml"), _recognises, GraphML, create, check, options=("encoding",)
)
