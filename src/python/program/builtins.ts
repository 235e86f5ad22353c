const BUILTINS = new Set(
  `abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile complex delattr dict
  dir divmod enumerate eval exec filter float format frozenset getattr globals hasattr hash hex id input int isinstance
  issubclass iter len list locals map max memoryview min next object oct open ord pow print property range repr reversed
  round set setattr slice sorted staticmethod str sum super tuple type vars zip Ellipsis NotImplemented
  __name__ __file__ __package__
  ArithmeticError AssertionError AttributeError BaseException ConnectionError Exception FileNotFoundError GeneratorExit
  ImportError IndexError KeyError KeyboardInterrupt LookupError ModuleNotFoundError NotImplementedError OSError
  PermissionError RuntimeError StopAsyncIteration StopIteration SystemExit TimeoutError TypeError UnicodeDecodeError
  ValueError DeprecationWarning UserWarning Warning`.split(/\s+/),
);

/** Whether every module can use a name without importing it. */
export function isBuiltin(name: string): boolean {
  return BUILTINS.has(name);
}
