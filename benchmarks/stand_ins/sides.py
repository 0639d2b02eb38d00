"""What workers do on a marketplace, and what it shows, in the same words for both."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from benchmarks.stand_ins.mturk import MTurkStandIn
from benchmarks.stand_ins.prolific import ProlificStandIn
from benchmarks.stand_ins.prolific_records import Study
from benchmarks.stand_ins.server import Unavailable

# A campaign needs a public address. Nothing is sent to it: its links are opened on loopback.
SITE = "https://study.example.org"


class Side(ABC):
    name: str
    server: MTurkStandIn | ProlificStandIn
    # The operations that have money at stake.
    approve: str
    send_bonus: str
    create: str

    @abstractmethod
    def environment(self) -> dict[str, str]:
        """In which Impasto talks to this stand-in."""

    @abstractmethod
    def worker_id(self, number: int) -> str: ...

    @abstractmethod
    def vacancies(self) -> int: ...

    @abstractmethod
    def listing_ids(self) -> set[str]: ...

    @abstractmethod
    def accept(self, worker_id: str) -> tuple[str, str]:
        """The submission's id, and the address that the worker is sent to. Raises Unavailable."""

    @abstractmethod
    def hand_in(self, submission_id: str, values: Mapping[str, str]) -> None: ...

    @abstractmethod
    def group_members(self, group_id: str) -> set[str]: ...


class MTurkSide(Side):
    name = "mturk"
    stand_in = MTurkStandIn
    server: MTurkStandIn
    approve, send_bonus, create = "ApproveAssignment", "SendBonus", "CreateHITWithHITType"

    def __init__(self, server: MTurkStandIn) -> None:
        self.server = server

    def environment(self) -> dict[str, str]:
        return {
            "IMPASTO_MTURK_ENDPOINT": self.server.url,
            "IMPASTO_MTURK_ACCESS_KEY_ID": "DUMMYKEYID",
            "IMPASTO_MTURK_SECRET_ACCESS_KEY": "dummy-secret-key",
        }

    def worker_id(self, number: int) -> str:
        return f"AWORKER{number:06d}"

    def vacancies(self) -> int:
        return len(self.server.open_hit_ids())

    def listing_ids(self) -> set[str]:
        return set(self.server.hits)

    def accept(self, worker_id: str) -> tuple[str, str]:
        for hit_id in self.server.open_hit_ids()[:1]:
            return self.server.accept(hit_id, worker_id)
        raise Unavailable("No HIT is open")

    def hand_in(self, submission_id: str, values: Mapping[str, str]) -> None:
        self.server.submit(submission_id, {"receipt": values.get("receipt", "none")})

    def group_members(self, group_id: str) -> set[str]:
        return set(self.server.qualifications[group_id].scores)


class ProlificSide(Side):
    name = "prolific"
    stand_in = ProlificStandIn
    server: ProlificStandIn
    approve, send_bonus, create = "transition_submission", "pay_bonus", "create_study"

    def __init__(self, server: ProlificStandIn) -> None:
        self.server = server

    def environment(self) -> dict[str, str]:
        return {
            "IMPASTO_PROLIFIC_ENDPOINT": self.server.url,
            "IMPASTO_PROLIFIC_TOKEN": self.server.token,
            "IMPASTO_PROLIFIC_PROJECT": self.server.project_id,
        }

    def worker_id(self, number: int) -> str:
        return f"{number:024x}"

    def vacancies(self) -> int:
        return sum(study.places - study.places_taken for study in self._active())

    def listing_ids(self) -> set[str]:
        return set(self.server.studies)

    def accept(self, worker_id: str) -> tuple[str, str]:
        for study in self._active():
            if study.places_taken < study.places:
                return self.server.start(study.id, worker_id)
        raise Unavailable("No study has a place")

    def hand_in(self, submission_id: str, values: Mapping[str, str]) -> None:
        self.server.complete(submission_id, values.get("cc", "NOCODE"))

    def group_members(self, group_id: str) -> set[str]:
        return set(self.server.groups[group_id].members)

    def _active(self) -> list[Study]:
        with self.server.lock:
            return [study for study in self.server.studies.values() if study.status == "ACTIVE"]
