from . import boundary as boundary
from . import lab as lab
from .cleaning.job import clean as clean
from .common.messages import UnseenError as UnseenError
from .common.messages import UnseenWarning as UnseenWarning
from .guard.auditing.job import audit as audit
from .guard.fit_watcher import watch_fits as watch_fits
from .guard.splitting import split as split
from .guard.vault.vault import Vault as Vault
from .items.layout import ItemFields as ItemFields
from .reporting.differences import diff as diff
from .reporting.job import report as report
from .rescoring.job import rescore as rescore
from .results.folder import ScanResult as ScanResult
from .results.folder import read_result as read_result
from .results.match import Match as Match
from .scanning.checks.expand import expand as expand
from .scanning.index.against import index as index
from .scanning.running.demo import demo as demo
from .scanning.running.job_array import merge as merge
from .scanning.running.job_array import scan_part as scan_part
from .scanning.running.scan import scan as scan
from .scanning.running.scanner import Scanner as Scanner

__version__: str
