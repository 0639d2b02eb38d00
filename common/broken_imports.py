"""An import that stops halfway, as torch's does on a full disk, fails for ever in its process."""

import logging
import os
import traceback

from common.outages import is_outage

logger = logging.getLogger(__name__)


def end_process_if_import_broke(error: BaseException) -> None:
    """For a process that is started again. Any other failure would only come back."""
    frames = traceback.walk_tb(error.__traceback__)
    if is_outage(error) and any(frame.f_code.co_name == "<module>" for frame, _ in frames):
        logger.critical("An import met an outage, so this process ends", exc_info=error)
        os._exit(os.EX_TEMPFAIL)
