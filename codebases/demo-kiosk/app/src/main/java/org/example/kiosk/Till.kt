package org.example.kiosk

import androidx.tracing.trace

class Till {
    fun open() = trace("Payments.connect") {
        Thread.sleep(600)
    }

    @Synchronized
    fun show(row: Int) = trace("bindRow#$row") {
        println(row)
    }
}
