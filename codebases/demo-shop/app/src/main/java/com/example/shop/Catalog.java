package com.example.shop;

import android.os.Trace;
import java.util.HashMap;
import java.util.Map;

public class Catalog {
    private final Map<Integer, String> prices = new HashMap<>();

    public String priceOf(int product) {
        synchronized (prices) {
            return prices.get(product);
        }
    }

    public void refresh() {
        Trace.beginSection("Catalog.refresh");
        try {
            synchronized (prices) {
                for (int product = 0; product < 200_000; product++) {
                    prices.put(product, String.format("%.2f", product * 0.35));
                }
            }
        } finally {
            Trace.endSection();
        }
    }
}
