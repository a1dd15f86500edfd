//! Policy for hopter-stack: configuration, rules and budgets.
