from plumewatch_export.demo.billboard import Billboard

__all__ = ["Billboard"]
