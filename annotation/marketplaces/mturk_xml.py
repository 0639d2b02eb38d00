"""The two XML documents of an external HIT: the question that we send, the answer that we get."""

from xml.sax.saxutils import escape

from defusedxml import DefusedXmlException, ElementTree

SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas"
RECEIPT_FIELD = "receipt"


def external_question(url: str) -> str:
    # A height of 0 fits the frame to the window.
    return (
        f'<ExternalQuestion xmlns="{SCHEMAS}/2006-07-14/ExternalQuestion.xsd">'
        f"<ExternalURL>{escape(url)}</ExternalURL><FrameHeight>0</FrameHeight></ExternalQuestion>"
    )


def receipt_in(answer_xml: str) -> str:
    """The worker's browser wrote this, so it may hold anything or nothing."""
    try:
        answers = ElementTree.fromstring(answer_xml).findall("{*}Answer")
    except (ElementTree.ParseError, DefusedXmlException):
        return ""
    fields = {a.findtext("{*}QuestionIdentifier"): a.findtext("{*}FreeText") for a in answers}
    return (fields.get(RECEIPT_FIELD) or "").strip()
