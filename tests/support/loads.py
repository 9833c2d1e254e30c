"""Commands whose use of memory and of the CPU is known."""

MIB = 1 << 20
ONE_TRY = "-D", "mapreduce.map.maxattempts=1", "-D", "mapreduce.reduce.maxattempts=1"


def holding(mebibytes, until):
    """One process holds that much, until the command `until` has ended."""
    fill = f"dd if=/dev/zero bs={mebibytes}M count=1 2>/dev/null"
    return f"{fill} | {{ head -c 1 >/dev/null; {until}; }}"


def computing(seconds):
    """It uses that much of the CPU, however busy the machine is, and prints nothing."""
    return f"perl -e '1 while (times)[0] + (times)[1] < {seconds}'"


def two_children(mebibytes):
    """Each holds that much for ever."""
    child = holding(mebibytes, "sleep 999")
    return f"{child} & {child}; wait"


def is_near(measured, known):
    return abs(measured - known) <= known / 5
