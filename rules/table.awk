# Turns rule files into the rows of src/rules/built_in.c, so that no command has to parse them.
# It takes only the plain part of their syntax. tests/unit/rules.c checks that hangdog, given the
# same files, finds no mistake and makes the same rules.

function trim(text) {
    gsub(/^[ \t]+|[ \t]+$/, "", text)
    return text
}

function string(text) {
    gsub(/[\\"?]/, "\\\\&", text)
    return "(char *)\"" text "\""
}

# constants("OPENS_", "other-nodes", "") is "OPENS_OTHER_NODES".
function constants(before, words, after) {
    words = toupper(words)
    gsub(/-/, "_", words)
    gsub(/\|/, after " | " before, words)
    return words == "" ? 0 : before words after
}

function release(text,    numbers) {
    split(text, numbers, ".")
    return "{ " numbers[1] + 0 ", " numbers[2] + 0 " }"
}

function end_section(    key, count, range) {
    for (key in values) {
        if (name == "")
            defaults[key] = values[key]
    }
    for (key in defaults) {
        if (!(key in values))
            values[key] = defaults[key]
    }
    if (name != "") {
        print "{ .name = " string(name) ","
        for (key in values)
            print "  .keys[" constants("KEY_", key) "] = " string(values[key]) ","
        count = split(values["versions"], range, " to ")
        print "  .first = " release(range[1]) ", .last = " release(range[count]) ","
        print "  .note = { .disregards = " constants("DISREGARD(", values["disregard"], ")") ","
        print "            .signals = " constants("SIGNAL_BIT(SIG", values["signals"], ")") ","
        print "            .awaits = " constants("AWAITS_", values["waits-for"]) ","
        print "            .opens = " constants("OPENS_", values["way-out"]) " } },"
    }
    split("", values)
}

FNR == 1 {
    end_section()
    split("", defaults)
    name = ""
    file = FILENAME
    gsub(/.*\/|\.rules$/, "", file)
}

/^[ \t]*(#|$)/ { next }

/^\[/ {
    end_section()
    name = file ": " substr($0, 2, index($0, "]") - 2)
    next
}

{
    while (sub(/\\$/, "") && (getline rest) > 0)
        $0 = $0 rest
    key = trim(substr($0, 1, index($0, "=") - 1))
    value = substr($0, index($0, "=") + 1)
    if (key != "why" && key != "input") {
        sub(/ #.*/, "", value)
        gsub(/[ \t]*[,|][ \t]*/, "|", value)
    }
    value = key in values ? values[key] "|" trim(value) : trim(value)
    values[key] = value
}

END { end_section() }
