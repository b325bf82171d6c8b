"""What an engine says about its own layers."""

from typing import Any, Optional


def layer_information(trt: Any, engine: Any, context: Any = None) -> Optional[str]:
    """The inspector's JSON, or None before 8.2 and in the lean runtime. A context fills in shapes."""
    if not hasattr(trt, "EngineInspector"):
        return None
    inspector = engine.create_engine_inspector()
    if inspector is None:
        return None
    if context is not None:
        inspector.execution_context = context
    text: Optional[str] = inspector.get_engine_information(trt.LayerInformationFormat.JSON)
    return text or None


def layers_per_inference(engine: Any) -> Optional[int]:
    """None for an engine with several optimisation profiles, whose count may cover them all."""
    return int(engine.num_layers) if engine.num_optimization_profiles == 1 else None
