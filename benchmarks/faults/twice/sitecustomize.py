"""On a process's PYTHONPATH, this has it send every Celery message twice."""

from typing import Any

from kombu import Producer

_publish = Producer.publish


def _publish_twice(*arguments: Any, **options: Any) -> Any:
    _publish(*arguments, **options)
    return _publish(*arguments, **options)


Producer.publish = _publish_twice  # type: ignore[method-assign]
