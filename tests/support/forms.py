import re
from html import unescape


def settings_fields(owner, project):
    """The settings form as a browser would post it untouched."""
    html = owner.get(f"/p/{project.slug}/settings").text.partition("<template")[0]
    fields = dict(re.findall(r'<select name="([^"]+)".*?value="([^"]+)" selected', html, re.S))
    for name, text in re.findall(r'<textarea name="([^"]+)".*?>\n(.*?)</', html, re.S):
        fields[name] = unescape(text).replace("\n", "\r\n")
    for name, value in re.findall(r'<input[^>]* name="([^"]+)" value="([^"]*)"', html):
        fields.setdefault(name, []).append(unescape(value))
    ticked = re.findall(r'<input type="checkbox" name="([^"]+)"[^>]* checked', html)
    return dict.fromkeys(ticked, "on") | fields
