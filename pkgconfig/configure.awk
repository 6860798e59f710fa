# Copies a template, with each @NAME@ replaced by the environment variable NAME. @FROM_TO_TARGET@ is the relative path
# from the directory in the variable FROM to that in TARGET; neither need exist.

function variable(name) {
    if (name in ENVIRON) return ENVIRON[name]
    print FILENAME ": " name " is not set" | "cat >&2"
    exit 1
}

# Puts the names along `path`, from the root and with no "." or "..", in `names`. Returns how many there are.
function split_path(path, names,    parts, count, depth, i) {
    if (path != "" && path !~ /^(\/|[A-Za-z]:)/) path = variable("PWD") "/" path
    count = split(path, parts, "/")
    for (i = 1; i <= count; i++) {
        if (parts[i] == "..") depth -= (depth > 0)
        else if (parts[i] != "" && parts[i] != ".") names[++depth] = parts[i] ""
    }
    return depth + 0
}

function relative(from, to,    here, there, up, down, shared, path, i) {
    up = split_path(from, here)
    down = split_path(to, there)
    for (shared = 0; shared < up && shared < down && here[shared + 1] == there[shared + 1];) shared++
    for (i = shared; i < up; i++) path = path "/.."
    for (i = shared; i < down; i++) path = path "/" there[i + 1]
    return path == "" ? "." : substr(path, 2)
}

function value(name,    ends) {
    return split(name, ends, "_TO_") == 2 ? relative(variable(ends[1]), variable(ends[2])) : variable(name)
}

{
    done = ""
    while (match($0, /@[A-Z_]+@/)) {
        done = done substr($0, 1, RSTART - 1)
        name = substr($0, RSTART + 1, RLENGTH - 2)
        $0 = substr($0, RSTART + RLENGTH)
        done = done value(name)
    }
    print done $0
}
