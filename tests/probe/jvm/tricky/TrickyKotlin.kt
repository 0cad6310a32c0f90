// Statements that are easy to wrap wrongly. What it prints must not change under a probe.
@file:OptIn(kotlin.contracts.ExperimentalContracts::class)

import kotlin.contracts.contract
import kotlin.coroutines.*

val log = mutableListOf<Any?>()
const val BITS = 1 shl 3

fun <T> note(value: T): T = value.also { log.add(it) }

class Holder(val text: String?) {
    val fixed: Long
    val inferred = note(1)
    val expected: List<Long> = listOf(1, 2)
    val later by lazy { note("lazy") }
    val anonymous = object { val x = note(2) }
    var counted = 0
        get() = note(field)
        set(value) { field = note(value) }

    init {
        fixed = note(3L)
    }

    constructor() : this(note("second")) {
        counted += note(1)
    }

    private fun hidden() = note(object { val y = 4 })

    fun useHidden() = hidden().y
}

fun isText(value: Any?): Boolean {
    contract { returns(true) implies (value is String) }
    return note(value is String)
}

tailrec fun down(n: Int): Int {
    if (n == 0) return note(0)
    return down(n - 1)
}

fun casts(holder: Holder, other: Any?, third: String?, fourth: Any): Int {
    if (holder.text == null) return note(-1)
    require(isText(other))
    requireNotNull(other as String)
    third ?: error(note("none"))
    note(fourth as String)
    var changing: String? = null
    changing = note("set")
    val assigned: Int
    run { assigned = note(5) }
    return holder.text.length + other.length + third.length + fourth.length + changing.length + assigned
}

fun values(key: Int): Any {
    val (a, b) = note(1 to 2)
    val chosen = if (note(key) > 0) note("up") else if (key < 0) note("down") else { note("flat") }
    val named = when (val own = note(key)) {
        0 -> note(own)
        in 1..2 -> { note("few"); note(own + 1) }
        else -> throw IllegalStateException(note("many"))
    }
    val lengths = listOf("a", "bb").map { it.length }
        .filter { if (it > 1) return@filter note(true); note(false) }
    val sums = mutableMapOf<Int, Int>()
    listOf(1, 2).forEach { sums[it] = note(it) }
    listOf(1, 2).forEach { if (it > 1) note(it) }
    listOf(1, 2).forEach { when (it) { 1 -> note(it) } }
    listOf(1, 2).forEach { for (i in 0..it) note(i) }
    listOf(1, 2).forEach { val unused = note(it) }
    val nothing = run { if (key > 5) note(key) }
    val looped = run { while (note(false)) note(key) }
    val stored = run { sums[3] = note(3) }
    val task = Runnable { note("ran") }
    task.run()
    val typed: (Int) -> Long = { note(it); 7 }
    val empty: () -> List<String> = { emptyList() }
    val unit: () -> Unit = { if (key > 0) note(1) else note("other") }
    unit()
    @Suppress("UNCHECKED_CAST")
    note(lengths as List<Number>)
    @Suppress("UNCHECKED_CAST")
    val numbers = note(lengths) as List<Number>
    val built = buildList { add(note(1)); add(2) }
    val tried = try { note("x").toInt() } catch (error: NumberFormatException) { note(-1) }
    return listOf(a, b, chosen, named, sums, nothing, looped, stored, typed(1), empty(), numbers, built, tried)
}

fun jumps() {
    outer@ for (i in 0..note(3)) {
        for (j in listOf(0, 1, 2)) {
            val sum = note(i + j)
            if (note(j) == 1) continue@outer
            if (note(sum) == 3) break@outer
        }
    }
    do {
        val again = note(false)
        note("once")
    } while (again)
    fun local() = note("${note("in")} a template")
    local()
    listOf(1, 2).forEach { if (note(it) == 2) return }
    note("unreached")
}

// It goes on in another thread, where a section that was open could not end.
suspend fun hop(): Int = suspendCoroutine { next ->
    Thread { next.resume(1) }.apply { start() }.join()
}

suspend fun elsewhere(): Int = suspendCoroutine { next -> waiting += next }

val waiting = ArrayDeque<Continuation<Int>>()

suspend fun suspends(block: suspend () -> Int) {
    val before = note(1)
    val first = elsewhere()
    listOf(1).forEach { note(elsewhere()) }
    note(before + first + block() + hop())
    note(sequence { yield(note(1)); yield(note(2)) }.toList())
}

fun main() {
    val holder = Holder()
    note(listOf(holder.later, holder.fixed, holder.expected, holder.useHidden(), down(100_000)))
    note(casts(holder, "a", "b", "c"))
    note(values(0)); note(values(1))
    jumps()
    suspend { suspends { elsewhere() } }.startCoroutine(Continuation(EmptyCoroutineContext) {})
    while (waiting.isNotEmpty()) {
        Thread { waiting.removeFirst().resume(2) }.apply { start() }.join()
    }
    println(log.map { it.toString().substringBefore('@') })
}
