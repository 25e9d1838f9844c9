from .config.files import init as init
from .detection.job import detect as detect
from .job import run as run
from .probes.job import probe as probe
