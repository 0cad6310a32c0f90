package com.example.shop

import android.app.Activity
import android.widget.TextView
import androidx.tracing.trace
import kotlin.concurrent.thread

class MainActivity : Activity() {
    private val catalog: Catalog get() = (application as ShopApp).catalog

    fun onPullToRefresh() {
        thread(name = "refresh") { catalog.refresh() }
    }

    fun bindRow(row: TextView, product: Int) = trace("bindRow#$product") {
        row.text = catalog.priceOf(product)
    }
}
