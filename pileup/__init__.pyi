from .api.adapt import adapt as adapt
from .api.apply import apply as apply
from .api.convert import convert as convert
from .api.demo import demo as demo
from .api.demo_files import demo_file as demo_file
from .api.evaluate import evaluate as evaluate
from .api.export import export as export
from .api.inspect import inspect as inspect
from .api.load import load as load
from .api.overlay import overlay as overlay
from .api.read import read as read
from .api.register import register_backbone as register_backbone
from .api.register import register_method as register_method
from .api.reproduce import reproduce as reproduce
from .api.shift import shift as shift
from .api.simulate import simulate as simulate
from .api.sweep import sweep as sweep
from .api.train import train as train
from .detector import Detector as Detector
from .errors import PileupError as PileupError
from .evaluation.display import draw_event as draw_event
from .events import Events as Events
from .events import Weights as Weights
from .nn.dataset import GraphDataset as GraphDataset
from .weighter import Weighter as Weighter

__version__: str
