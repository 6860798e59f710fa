# Turns ndpool.h into the table that export.h describes, so that a new export is tested at once.

# "const struct ndpool_tensor *" is TYPE_ndpool_tensor_p. A type that export.h does not list fails to compile.
function type_of(text) {
    gsub(/const |struct |unsigned /, "", text)
    gsub(/ /, "", text)
    gsub(/\*/, "_p", text)
    return "TYPE_" text
}

function field_of(type) {
    if (type ~ /_p$/) return "pointer"
    return type == "TYPE_double" ? "real" : type == "TYPE_ndpool_deleter" ? "deleter" : "integer"
}

# Splits a declaration into the globals `name` and `type`.
function declare(text) {
    match(text, /[a-z0-9_]+$/)
    name = substr(text, RSTART)
    type = type_of(substr(text, 1, RSTART - 1))
}

/\);$/ && !/^(\/\/|typedef)/ {
    split($0, part, /[()]/)
    count = part[2] == "void" ? 0 : split(part[2], parameter, ", ")
    arguments = parameters = ""
    for (i = 1; i <= count; i++) {
        declare(parameter[i])
        arguments = arguments (i > 1 ? ", " : "") "a[" (i - 1) "]." field_of(type)
        parameters = parameters "{" type ", \"" name "\"}, "
    }
    declare(part[1])
    keep = type == "TYPE_void" ? "" : "r->" field_of(type) " = " (type ~ /_p$/ ? "(void *)" : "")
    print "static void call_" name "(Value *r, const Value *a) { (void)r, (void)a; " keep name "(" arguments "); }"
    table = table "    {\"" name "\", call_" name ", " type ", " count ", {" parameters "{0}}},\n"
}

END { print "static const Export EXPORTS[] = {\n" table "};" }
