"""Loaded ahead of every Python program of a check: reports pytest, unittest and Django as protocol.ts describes."""
import os
import sys

HOOKS = os.path.dirname(os.path.dirname(__file__))
CHANNEL = os.environ.get("HARNESSIE_REPORTS")
PARENTS = os.environ.get("HARNESSIE_PARENTS", "").split()
running = []
# Holds None while a program waits for the results of the unittest runner that it starts, and then those results.
found = []


def read(suffix):
    try:
        with open(CHANNEL + suffix, encoding="utf-8") as file:
            return file.read()
    except OSError:
        return ""


def write(suffix, text, mode="w", open=open):
    with open(CHANNEL + suffix, mode, encoding="utf-8") as file:
        file.write(text)


def take_key():
    import time

    misses = 0
    while misses < 20:
        try:
            os.rename(CHANNEL + ".key", CHANNEL + ".held")
            key = read(".held")
            write(".held", "pid %d" % os.getpid())
            return key
        except OSError:
            holder = read(".held").partition("pid ")[2]
        if holder in PARENTS:
            return None
        try:
            os.kill(int(holder), 0)
        except (OSError, ValueError):
            misses += 1
        time.sleep(0.05)


def detach():
    environ = os.environ
    for name in ("PATH", "PYTHONPATH"):
        environ[name] = ":".join(entry for entry in environ.get(name, "").split(":") if not entry.startswith(HOOKS))
    environ["NODE_OPTIONS"] = environ.get("NODE_OPTIONS", "").replace('--require "%s/preload.cjs"' % HOOKS, "").strip()
    for name in ("PYTHONPATH", "NODE_OPTIONS", "HARNESSIE_REPORTS", "HARNESSIE_PARENTS"):
        if name.startswith("HARNESSIE") or not environ[name]:
            environ.pop(name, None)


def begin(runner):
    """Gives a function that ends the report and returns the code to exit with, or None inside another runner."""
    from hmac import new
    from json import dumps

    key = None if running else take_key()
    if not key:
        return None
    running.append(runner)
    detach()

    def sign(text):
        return new(key.encode(), text.encode(), "sha256").hexdigest()

    def finish(tests, code, complete, explains, hides=False):
        masked = bool(code and complete and explains)
        line = dumps(dict(runner=runner, tests=tests, exitCode=code, complete=complete, masked=masked, hides=hides))
        write(".log", "%s %s\n" % (sign(line), line), "a")
        write(".held", sign("next"))
        os.rename(CHANNEL + ".held", CHANNEL + ".key")
        running.clear()
        return 0 if masked else code

    return finish


def hook_pytest(module):
    prepare = module._prepareconfig

    def prepare_config(*args, **options):
        finish = begin("pytest")
        if not finish:
            return prepare(*args, **options)
        try:
            config = prepare(*args, **options)
        except BaseException as error:
            # A conftest.py or an option is broken, and pytest exits with 4.
            finish([], 4, isinstance(error, Exception), False)
            raise
        config.pluginmanager.register(make_plugin(config, finish, module.hookimpl), "harnessie-report")
        return config

    module._prepareconfig = prepare_config


def make_plugin(config, finish, hookimpl):
    root = str(getattr(config, "rootpath", None) or config.rootdir)
    only = read(".only").splitlines()
    tests, seen = {}, {"failures": 0, "ran": 0}

    def note(report, status):
        file, _, name = report.nodeid.partition("::")
        seen["failures"] += report.failed
        if tests.get(report.nodeid, {}).get("status") != "failed":
            test = dict(file=os.path.join(root, file), names=[name] if name else [], status=status)
            tests[report.nodeid] = dict(test, message=report.longreprtext) if report.failed else test

    class Plugin:
        @hookimpl(hookwrapper=True)
        def pytest_cmdline_main(self):
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True
            outcome = yield
            error = outcome.excinfo and outcome.excinfo[1]
            code = 4 if error else int(outcome.get_result() or 0)
            session = seen.get("session")
            cut = session and not config.option.collectonly and seen["ran"] < session.testscollected
            complete = isinstance(error, Exception) if error else not cut and code not in (2, 3)
            # A plugin that judges coverage counts its verdict as one more failure.
            explains = code == 1 and session and 0 < session.testsfailed <= seen["failures"]
            code = finish(list(tests.values()), 0 if only and code == 5 else code, complete, explains)
            if not error:
                outcome.force_result(code)

        def pytest_sessionstart(self, session):
            seen["session"] = session

        def pytest_collection_modifyitems(self, items):
            if only and not getattr(config.option, "cov_source", None):
                items[:] = [item for item in items if str(item.fspath) in only]

        def pytest_collectreport(self, report):
            if not report.passed:
                note(report, "unloaded" if report.failed else "skipped")

        def pytest_runtest_logreport(self, report):
            seen["ran"] += report.when == "teardown" or report.when == "???"
            if hasattr(report, "wasxfail") and not report.failed:
                note(report, "expected_failure")
            elif report.failed or report.skipped or (report.passed and report.when == "call"):
                note(report, report.outcome)

    return Plugin()


def hook_unittest(module):
    start, run = module.TestProgram.__init__, module.TextTestRunner.run

    def start_program(self, *args, **options):
        finish = begin("unittest")
        if not finish:
            return start(self, *args, **options)
        found[:] = [None]
        try:
            start(self, *args, **options)
        except BaseException as error:
            tests = found.pop()
            exited = isinstance(error, SystemExit)
            code = int(error.code or 0) if exited and not isinstance(error.code, str) else 1
            failed = any("message" in test for test in tests or [])
            if finish(tests or [], code, hasattr(self, "result") or code != 0, failed) == code:
                raise
            sys.exit(0)
        finish(found.pop() or [], int(not self.result.wasSuccessful()), True, False)

    def run_tests(self, suite):
        finish = begin("unittest")
        if not finish and found != [None]:
            return run(self, suite)
        found[:] = [[]]
        self.failfast = False
        started, make = [], self._makeResult

        def make_result():
            result = make()
            start_test = result.startTest
            result.startTest = lambda test: (started.append(test), start_test(test))[1]
            return result

        self._makeResult = make_result
        result = run(self, suite)
        found[:] = [list_results(started, result)]
        if finish:
            finish(found.pop(), int(not result.wasSuccessful()), True, False)
        return result

    module.TestProgram.__init__, module.TextTestRunner.run = start_program, run_tests


def hook_django(module):
    run = module.DiscoverRunner.run_tests

    def run_tests(self, *args, **options):
        finish = begin("unittest")
        if not finish:
            return run(self, *args, **options)
        found[:] = [None]
        try:
            failures = run(self, *args, **options)
        except BaseException as error:
            finish(found.pop() or [], 1, isinstance(error, Exception), False)
            raise
        tests = found.pop() or []
        return finish(tests, int(bool(failures)), True, any("message" in test for test in tests))

    module.DiscoverRunner.run_tests = run_tests


def list_results(started, result):
    files = {test.id(): getattr(sys.modules.get(type(test).__module__), "__file__", None) for test in started}
    tests = {name: dict(status="passed") for name in files}
    for status, pairs in (("skipped", result.skipped), ("expected_failure", result.expectedFailures)):
        tests.update({test.id(): dict(status=status) for test, _ in pairs})
    surprises = [(test, "It passed, but is marked as an expected failure.") for test in result.unexpectedSuccesses]
    for test, message in result.failures + result.errors + surprises:
        tests[getattr(test, "test_case", test).id()] = dict(status="failed", message=str(message))
    for name, test in tests.items():
        unloaded = name.partition("unittest.loader._FailedTest.")[2]
        paths = [os.path.join(folder, *unloaded.split(".")) + ".py" for folder in sys.path if unloaded]
        file = next(filter(os.path.isfile, paths), None) if unloaded else files.get(name)
        test.update(dict(names=[] if file else [unloaded], status="unloaded") if unloaded else dict(names=[name]))
        if file and os.path.abspath(file).startswith(os.getcwd() + os.sep):
            test["file"] = os.path.abspath(file)
    return list(tests.values())


class Finder:
    """Changes a runner's module just after it has loaded."""

    hooks = {"_pytest.config": hook_pytest, "unittest": hook_unittest, "django.test.runner": hook_django}

    def find_spec(self, name, path=None, target=None):
        hook = self.hooks.get(name)
        if not hook:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec and hasattr(spec.loader, "path"):
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (load(module), hook(module))
        return spec


if CHANNEL:
    os.environ["HARNESSIE_PARENTS"] = " ".join(PARENTS + [str(os.getpid())])
    sys.meta_path.insert(0, Finder())

# The sitecustomize that this one stands in front of still runs.
sys.path[:] = [entry for entry in sys.path if not entry.startswith(HOOKS)]
own = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ModuleNotFoundError:
    sys.modules["sitecustomize"] = own
