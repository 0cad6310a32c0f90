package com.example.shop

import android.content.Context

class Session(context: Context) {
    private val preferences = context.getSharedPreferences("session", Context.MODE_PRIVATE)

    fun recordLaunch() {
        val editor = preferences.edit()
        editor.putLong("launched_at", System.currentTimeMillis())
        editor.commit()
    }
}
