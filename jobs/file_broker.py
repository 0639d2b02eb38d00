"""Kombu's file transport, safe to read while another process writes."""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    # Nothing is broadcast, and the shared routing file that fanout needs is not crash-safe.
    supports_fanout = False

    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        # Kombu writes in place and reads without a lock, so a consumer can take an empty file.
        draft = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4()}"
        draft.write_text(dumps(message))
        draft.rename(f"{draft}.{queue}.msg")


class Transport(filesystem.Transport):
    Channel = Channel
