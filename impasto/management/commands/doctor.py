from dataclasses import asdict
from typing import Any

from common.commands import BaseCommand, Outcome
from impasto.doctor import examine


class Command(BaseCommand):
    help = "Check each part of this installation, and name the fix for any that fails."
    needs_database = False

    def run(self, **options: Any) -> Outcome:
        with self.phases() as progress:
            findings = examine(progress)
        lines = [
            f"{'FAIL' if each.fix else 'ok':4}  {each.part:9} {each.found}"
            + (f"\n{'':16}{each.fix}" if each.fix else "")
            for each in findings
        ]
        is_well = not any(each.fix for each in findings)
        data = {"ok": is_well, "checks": list(map(asdict, findings))}
        return Outcome(data, "\n".join(lines), failed=not is_well)
